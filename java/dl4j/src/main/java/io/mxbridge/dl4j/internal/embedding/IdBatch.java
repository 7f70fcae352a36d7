package io.mxbridge.dl4j.internal.embedding;

import io.mxbridge.internal.memory.Block;
import io.mxbridge.internal.memory.DenseView;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.table.GroupEngine;
import io.mxbridge.internal.table.batch.Feature;
import io.mxbridge.internal.table.batch.JaggedBatch;
import io.mxbridge.table.Combiner;
import java.util.Arrays;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;

/**
 * The ids that a layer reads from its table in one pass, without those that are masked.
 *
 * @param combiner null if each id reads a row of its own, and then there are neither offsets nor weights
 */
record IdBatch(long[] keys, Combiner combiner, long[] offsets, float[] weights) {
    static IdBatch plain(long[] keys) {
        return new IdBatch(keys, null, null, null);
    }

    /** Cuts ids into bags of one size, and leaves out those whose weight is 0. Null weights are all ones. */
    static IdBatch bags(long[] ids, int size, float[] weights, Combiner combiner) {
        long[] keys = new long[ids.length];
        float[] kept = new float[ids.length];
        long[] offsets = new long[ids.length / size + 1];
        int count = 0;
        for (int at = 0; at < ids.length; at++) {
            if (weights == null || weights[at] != 0) {
                kept[count] = weights == null ? 1 : weights[at];
                keys[count++] = ids[at];
            }
            offsets[at / size + 1] = count;
        }
        return new IdBatch(Arrays.copyOf(keys, count), combiner, offsets, Arrays.copyOf(kept, count));
    }

    /** In 'c' order. */
    static long[] longs(INDArray integers) {
        long[] values = new long[Math.toIntExact(integers.length())];
        try (DenseView view = DenseView.reading(integers.castTo(DataType.INT64), "the ids", 'c')) {
            Memory.copy(view.address(), values);
        }
        return values;
    }

    /** In 'c' order, or null for null. */
    static float[] floats(INDArray mask) {
        if (mask == null) {
            return null;
        }
        float[] values = new float[Math.toIntExact(mask.length())];
        try (DenseView view = DenseView.reading(mask.castTo(DataType.FLOAT), "the mask", 'c')) {
            Memory.copy(view.address(), values, values.length);
        }
        return values;
    }

    /** The number of rows that it reads. */
    long rows() {
        return combiner == null ? keys.length : offsets.length - 1;
    }

    /** As a batch of a table's own group, which the caller closes. */
    JaggedBatch in(GroupEngine group) {
        try (Block room = new Block((2L * keys.length + rows() + 1) * Long.BYTES)) {
            long keysAt = room.address();
            Memory.copy(keys, keysAt, keys.length);
            if (combiner == null) {
                return group.batch(Feature.plain("", 0, keysAt, keys.length));
            }
            long weightsAt = keysAt + (long) keys.length * Long.BYTES;
            long offsetsAt = weightsAt + (long) keys.length * Long.BYTES;
            Memory.copy(weights, weightsAt, weights.length);
            Memory.copy(offsets, offsetsAt, offsets.length);
            return group.batch(
                    new Feature("", 0, keysAt, keys.length, combiner, offsetsAt, Long.BYTES, rows(), weightsAt));
        }
    }
}
