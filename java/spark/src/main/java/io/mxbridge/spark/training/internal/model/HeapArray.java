package io.mxbridge.spark.training.internal.model;

import java.io.Serializable;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** An immutable copy of an array on the heap, where Spark can measure, spill and send it. Values are in 'c' order. */
record HeapArray(DataType type, long[] shape, byte[] bytes) implements Serializable {
    static HeapArray of(INDArray array) {
        long length = array.length() * array.dataType().width();
        if (length > Integer.MAX_VALUE - 8) {
            throw new IllegalArgumentException(
                    "an array can have at most 2 GB, got shape " + Arrays.toString(array.shape()));
        }
        INDArray compact = array.dup('c');
        byte[] bytes = new byte[(int) length];
        compact.data().asNio().get(0, bytes);
        Reference.reachabilityFence(compact);
        return new HeapArray(array.dataType(), array.shape().clone(), bytes);
    }

    /** One example's numbers, as INT64, FLOAT or DOUBLE. */
    static HeapArray row(DataType type, List<? extends Number> values) {
        ByteBuffer bytes = ByteBuffer.allocate(values.size() * type.width()).order(ByteOrder.nativeOrder());
        for (Number value : values) {
            switch (type) {
                case FLOAT -> bytes.putFloat(value.floatValue());
                case DOUBLE -> bytes.putDouble(value.doubleValue());
                default -> bytes.putLong(value.longValue());
            }
        }
        return new HeapArray(type, new long[] {1, values.size()}, bytes.array());
    }

    /** A single row, with zeros after it up to this length. */
    HeapArray padded(long length) {
        return new HeapArray(
                type, new long[] {1, length}, Arrays.copyOf(bytes, Math.toIntExact(length * type.width())));
    }

    /** Joins arrays of one type and shape along their first axis. */
    static INDArray stack(List<HeapArray> arrays) {
        HeapArray first = arrays.get(0);
        long[] shape = first.shape.clone();
        shape[0] *= arrays.size();
        INDArray stacked = Nd4j.createUninitialized(first.type, shape, 'c');
        ByteBuffer memory = stacked.data().asNio().duplicate().clear();
        arrays.forEach(array -> memory.put(array.bytes));
        return stacked;
    }

    INDArray toArray() {
        return stack(List.of(this));
    }

    /** The slices along the first axis, which keep that axis with a length of 1. */
    List<HeapArray> rows() {
        long[] rowShape = shape.clone();
        rowShape[0] = 1;
        int count = (int) shape[0];
        int size = bytes.length / count;
        return IntStream.range(0, count)
                .mapToObj(row -> new HeapArray(type, rowShape, Arrays.copyOfRange(bytes, row * size, (row + 1) * size)))
                .toList();
    }

    /** The values of a float64 array. */
    double[] toDoubles() {
        double[] values = new double[bytes.length / Double.BYTES];
        ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder()).asDoubleBuffer().get(values);
        return values;
    }

    boolean stacksWith(HeapArray other) {
        return other != null && type == other.type && Arrays.equals(shape, other.shape);
    }
}
