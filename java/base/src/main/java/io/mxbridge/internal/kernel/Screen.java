package io.mxbridge.internal.kernel;

import static io.mxbridge.internal.memory.Memory.getFloat;

import java.util.Arrays;

/**
 * Rough dot products, by which a search rules rows out. Unlike every other kernel it may add in any order and fuse
 * operations, since no result of it reaches a user. This is the scalar form.
 */
public class Screen {
    /** The rows that {@link #tile} takes at once. */
    public static final int TILE_ROWS = 6;

    private static final Screen SCALAR = new Screen();

    protected Screen() {}

    public static Screen fastest() {
        return Fastest.formOf(SCALAR);
    }

    /** The queries that {@link #tile} takes at once. */
    public int tileQueries() {
        return 1;
    }

    public float dot(long left, long right, long bytes) {
        float sum = 0;
        long at = 0;
        for (long end = bytes & -16; at != end; at += 16) { // only one addition in four waits for the last
            sum += (product(left, right, at) + product(left, right, at + 4))
                    + (product(left, right, at + 8) + product(left, right, at + 12));
        }
        for (; at != bytes; at += Float.BYTES) {
            sum += product(left, right, at);
        }
        return sum;
    }

    /**
     * Writes the products of some rows with some queries, row after row.
     *
     * @param rows addresses, of which {@value #TILE_ROWS} are taken from {@code first} on
     * @param panel the queries' first values, then their second, and so on
     */
    public void tile(long[] rows, int first, float[] panel, float[] out) {
        Arrays.fill(out, 0);
        for (int at = 0; at < panel.length; at++) {
            for (int row = 0; row < TILE_ROWS; row++) {
                out[row] += panel[at] * getFloat(rows[first + row] + (long) at * Float.BYTES);
            }
        }
    }

    /** Whether any of one row's products in a tile {@link #reaches} its query's bar. */
    public boolean anyReaches(float[] products, int row, float slack, float unit, float[] bars) {
        return reaches(products[row], slack, unit, bars[0]);
    }

    public static boolean reaches(float product, float slack, float unit, float bar) {
        return product + slack >= bar * unit;
    }

    private static float product(long left, long right, long at) {
        return getFloat(left + at) * getFloat(right + at);
    }
}
