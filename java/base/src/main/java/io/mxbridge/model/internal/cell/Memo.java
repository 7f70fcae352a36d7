package io.mxbridge.model.internal.cell;

import java.util.function.ToLongFunction;

/**
 * Remembers the cell that a value's bytes became, since making a string of them and respelling it is slow, and such
 * values mostly repeat. It is a direct-mapped cache by the hash of the bytes: two longs an entry, 256 kB in all.
 */
public final class Memo {
    private static final int ENTRIES = 1 << 14;

    private final long[] entries = new long[2 * ENTRIES];

    /** Returns the cell of a row whose bytes have this hash, which no other column that shares the memo may give. */
    long cell(long hash, Column column, int row, ToLongFunction<Object> read) {
        int at = 2 * ((int) hash & ENTRIES - 1);
        if (entries[at] != hash) {
            try {
                entries[at + 1] = read.applyAsLong(column.value(row));
            } catch (IllegalArgumentException refusal) {
                throw new CellException(row, refusal.getMessage());
            }
            entries[at] = hash;
        }
        return entries[at + 1];
    }
}
