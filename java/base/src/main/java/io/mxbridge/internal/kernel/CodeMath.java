package io.mxbridge.internal.kernel;

import io.mxbridge.internal.memory.Memory;

/** Sums rows of unsigned bytes, each times a whole number. This is the scalar form, in which a long holds two columns. */
public class CodeMath {
    /** A term is two longs: the address of a row, and what to multiply it by. */
    public static final int TERM_BYTES = 2 * Long.BYTES;

    private static final CodeMath SCALAR = new CodeMath();
    private static final long TWO_CODES = 0xFF_0000_00FFL;
    private static final long TWO_ONES = 0x1_0000_0001L;

    protected CodeMath() {}

    public static CodeMath fastest() {
        return Fastest.formOf(SCALAR);
    }

    /**
     * Adds {@code middle + unit·(start + Σ times·code)} to each column of {@code sum} from {@code first} on, for the terms
     * in {@code [terms, end)}. What is in brackets must fit an int.
     */
    public void addColumns(int first, long terms, long end, int start, double middle, double unit, float[] sum) {
        int at = first;
        for (; at + Long.BYTES <= sum.length; at += Long.BYTES) {
            addEightColumns(at, terms, end, start * TWO_ONES, middle, unit, sum);
        }
        for (; at < sum.length; at++) {
            long column = start;
            for (long term = terms; term != end; term += TERM_BYTES) {
                column += (Memory.getByte(Memory.getLong(term) + at) & 0xFF) * Memory.getLong(term + Long.BYTES);
            }
            sum[at] += (float) (middle + unit * column);
        }
    }

    private static void addEightColumns(
            int at, long terms, long end, long start, double middle, double unit, float[] sum) {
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
