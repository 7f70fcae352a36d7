package io.mxbridge.model.internal.schema;

import io.mxbridge.internal.memory.Memory;

/**
 * Rows as {@link RowEncoder} writes them, off the heap. The caller vouches for the memory.
 *
 * @param cells the address of {@code width} cells for each row
 * @param starts the address of an int64 for each row and one more, between which its entries lie; or 0 if there are no bags
 * @param entries the address of two longs for each entry
 */
public record EncodedRows(int width, long cells, long starts, long entries) {
    /** The address of a row's cells. */
    public long cellsOf(long row) {
        return cells + row * width * Long.BYTES;
    }

    /** The longs that a row's entries take. */
    public int entryLongs(long row) {
        return starts == 0 ? 0 : (int) (2 * (start(row + 1) - start(row)));
    }

    /** Copies a row's entries, and returns the place after them. */
    public int copyEntries(long row, long[] out, int at) {
        int longs = entryLongs(row);
        for (int each = 0; each < longs; each++) {
            out[at + each] = Memory.getLong(entries + (2 * start(row) + each) * Long.BYTES);
        }
        return at + longs;
    }

    /** One row, as {@link Schema#encode} would give it. */
    public long[] row(long row) {
        long[] out = new long[width + entryLongs(row)];
        for (int cell = 0; cell < width; cell++) {
            out[cell] = Memory.getLong(cellsOf(row) + (long) cell * Long.BYTES);
        }
        copyEntries(row, out, width);
        return out;
    }

    private long start(long row) {
        return Memory.getLong(starts + row * Long.BYTES);
    }
}
