package io.mxbridge.serve.internal;

import static io.mxbridge.internal.kernel.CodeMath.TERM_BYTES;

import io.mxbridge.internal.export.RowCodec;
import io.mxbridge.internal.kernel.CodeMath;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.memory.Scratch;

/**
 * Sums int8 rows in integers, which is faster than converting them, and gives the same bits with or without vectors.
 *
 * <p>With c a code less 128, a weighted row is {@code middle + step·c}. The middles are summed once for all columns.
 * Each step is rounded to a whole number of units, where the steps' magnitudes together come to just under 2²⁴ units.
 * A column's sum of {@code units·c} then fits 32 bits. A step is off by half a unit at
 * most, which is about the rounding of a float32 sum, and for 32 rows under a hundredth of the largest row's step.
 */
final class CodeSum {
    static final int MOST_ROWS = 32;

    private static final double UNITS = (1 << 24) - MOST_ROWS;
    private static final int MIDDLE_CODE = 128;

    private final CodeMath math = CodeMath.fastest();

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
        int start = 0;
        for (int i = 0; i < size; i++) {
            int units = (int) Math.rint(steps[i] * inverse);
            Memory.putLong(terms + (long) i * TERM_BYTES + Long.BYTES, units);
            start -= MIDDLE_CODE * units;
        }
        math.addColumns(0, terms, terms + (long) size * TERM_BYTES, start, middle, magnitude / UNITS, sum);
    }
}
