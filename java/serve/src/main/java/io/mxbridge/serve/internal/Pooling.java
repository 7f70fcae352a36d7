package io.mxbridge.serve.internal;

import io.mxbridge.internal.Parallel;
import io.mxbridge.internal.export.RowCodec;
import io.mxbridge.table.Combiner;
import io.mxbridge.table.Precision;
import java.util.Arrays;

/**
 * Combines the rows of bags, as one thread's share of a batch. Float32 rows give the bits that their table gives.
 *
 * <p>Keys are located a block at a time, across the ends of bags. A bag is summed in runs that start at fixed places in
 * it, so neither the blocks nor the threads show in a result.
 */
public final class Pooling {
    private final TableView table;
    private final long[] keys;
    private final float[] weights;
    private final long[] padding;
    private final Combiner combiner;

    private final Located block = Located.ofThisThread();
    private final float[] scales = new float[CodeSum.MOST_ROWS];
    private final CodeSum codes;
    private final float[] sum;
    private final float[] row;
    private int locatedFrom;
    private int locatedTo;

    private Pooling(TableView table, long[] keys, float[] weights, Combiner combiner) {
        this.table = table;
        this.keys = keys;
        this.weights = weights;
        this.combiner = combiner;
        padding = table.exported.paddingKeys();
        codes = table.codec().precision() == Precision.INT8 ? new CodeSum() : null;
        sum = new float[table.dim()];
        row = new float[table.dim()];
    }

    /**
     * Passes one row for each bag to a sink.
     *
     * @param offsets checked: they rise from 0 to the number of keys
     * @param weights a finite one for each key, or null
     */
    public static void pool(
            TableView table, long[] keys, int[] offsets, float[] weights, Combiner combiner, RowSink sink) {
        long bags = offsets.length - 1;
        Parallel.forEach(bags, Math.max(1, TableView.GRAIN * bags / Math.max(1, keys.length)), (from, to) -> {
            Pooling pooling = new Pooling(table, keys, weights, combiner);
            for (int bag = (int) from; bag < to; bag++) {
                sink.put(bag, pooling.combine(offsets[bag], offsets[bag + 1], offsets[(int) to]));
            }
        });
    }

    /** Combines the keys in {@code [from, to)}, and locates ahead as far as {@code last}. */
    private float[] combine(int from, int to, int last) {
        Arrays.fill(sum, 0);
        boolean even = weights == null && padding.length == 0;
        double divisor = even ? combiner.divisor(to - from, to - from) : divisor(from, to);
        for (int first = from; first < to && divisor != 0; first += CodeSum.MOST_ROWS) {
            int count = Math.min(CodeSum.MOST_ROWS, to - first);
            if (first + count > locatedTo) {
                locatedFrom = first;
                locatedTo = first + Math.min(last - first, Located.KEYS);
                table.locate(keys, first, locatedTo - first, block);
            }
            if (even) {
                Arrays.fill(scales, 0, count, (float) (1 / divisor));
            }
            for (int i = 0; !even && i < count; i++) {
                scales[i] = (float) (weight(first + i) / divisor);
            }
            if (codes == null) {
                addFloats(first - locatedFrom, count);
            } else {
                codes.add(block, first - locatedFrom, count, scales, sum);
            }
        }
        return sum;
    }

    private void addFloats(int first, int count) {
        RowCodec codec = table.codec();
        for (int i = 0; i < count; i++) {
            if (block.rows[first + i] != Located.ABSENT) {
                codec.decode(block.rows[first + i], block.scalings[first + i], row, 0);
                float scale = scales[i];
                for (int at = 0; at < sum.length; at++) {
                    sum[at] += scale * row[at];
                }
            }
        }
    }

    private double divisor(int from, int to) {
        double total = 0;
        double squares = 0;
        for (int position = from; position < to; position++) {
            double weight = weight(position);
            total += weight;
            squares += weight * weight;
        }
        return combiner.divisor(total, squares);
    }

    private float weight(int position) {
        return Arrays.binarySearch(padding, keys[position]) >= 0 ? 0 : weights == null ? 1 : weights[position];
    }
}
