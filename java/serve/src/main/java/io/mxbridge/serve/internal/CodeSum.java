package io.mxbridge.serve.internal;

import io.mxbridge.internal.export.RowCodec;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.memory.Scratch;

/**
 * Sums int8 rows in integers, two codes to a multiplication, since without a flag Java has no vectors to convert them.
 *
 * <p>With c a code less 128, a weighted row is {@code middle + step·c}. The middles are summed once for all columns.
 * Each step is rounded to a whole number of units, where the steps' magnitudes together come to just under 2²⁴ units.
 * A column's sum of {@code units·c} then fits 32 bits, so a long holds two columns. A step is off by half a unit at
 * most, which is about the rounding of a float32 sum, and for 32 rows under a hundredth of the largest row's step.
 */
final class CodeSum {
    static final int MOST_ROWS = 32;

    private static final double UNITS = (1 << 24) - MOST_ROWS;
    private static final int TERM_BYTES = 2 * Long.BYTES;
    private static final int MIDDLE_CODE = 128;
    private static final long TWO_CODES = 0xFF_0000_00FFL;
    private static final long TWO_ONES = 0x1_0000_0001L;

    /** Each row's address and its units. Off the heap, a short loop over them has no bounds to check first. */
    private final long terms = Scratch.address();

    private final double[] steps = new double[MOST_ROWS];

    /** Adds {@code count} of a block's rows, each times its weight, to {@code sum}. */
    void add(Located block, int first, int count, float[] weights, float[] sum) {
        int size = 0;
        double middle = 0;
        double magnitude = 0;
        for (int i = 0; i < count; i++) {
            if (block.rows[first + i] != Located.ABSENT) {
                long scaling = block.scalings[first + i];
                double step = (double) weights[i] * RowCodec.scale(scaling);
                middle += (double) weights[i] * RowCodec.offset(scaling) + MIDDLE_CODE * step;
                magnitude += Math.abs(step);
                Memory.putLong(terms + (long) size * TERM_BYTES, block.rows[first + i]);
                steps[size++] = step;
            }
        }
        double inverse = magnitude == 0 ? 0 : UNITS / magnitude;
        long start = 0;
        for (int i = 0; i < size; i++) {
            long units = (long) Math.rint(steps[i] * inverse);
            Memory.putLong(terms + (long) i * TERM_BYTES + Long.BYTES, units);
            start -= MIDDLE_CODE * units;
        }
        double unit = magnitude / UNITS;
        long end = terms + (long) size * TERM_BYTES;
        int at = 0;
        for (; at + Long.BYTES <= sum.length; at += Long.BYTES) {
            addEightColumns(at, end, start * TWO_ONES, middle, unit, sum);
        }
        for (; at < sum.length; at++) {
            long column = start;
            for (long term = terms; term != end; term += TERM_BYTES) {
                column += (Memory.getByte(Memory.getLong(term) + at) & 0xFF) * Memory.getLong(term + Long.BYTES);
            }
            sum[at] += (float) (middle + unit * column);
        }
    }

    private void addEightColumns(int at, long end, long start, double middle, double unit, float[] sum) {
        long first = start;
        long second = start;
        long third = start;
        long fourth = start;
        for (long term = terms; term != end; term += TERM_BYTES) {
            long codes = Memory.getLong(Memory.getLong(term) + at);
            long times = Memory.getLong(term + Long.BYTES);
            first += (codes & TWO_CODES) * times;
            second += (codes >>> 8 & TWO_CODES) * times;
            third += (codes >>> 16 & TWO_CODES) * times;
            fourth += (codes >>> 24 & TWO_CODES) * times;
        }
        addTwoColumns(first, at, middle, unit, sum);
        addTwoColumns(second, at + 1, middle, unit, sum);
        addTwoColumns(third, at + 2, middle, unit, sum);
        addTwoColumns(fourth, at + 3, middle, unit, sum);
    }

    /** A negative low half has borrowed from the high one. */
    private static void addTwoColumns(long both, int at, double middle, double unit, float[] sum) {
        int low = (int) both;
        sum[at] += (float) (middle + unit * low);
        sum[at + Integer.BYTES] += (float) (middle + unit * (int) (both - low >> Integer.SIZE));
    }
}
