package io.mxbridge.model.internal;

import io.mxbridge.internal.memory.Memory;
import java.util.function.IntToLongFunction;

/** Makes batches, one after another in the same memory, of encoded rows that lie off the heap in any order. */
public final class Feeder {
    private static final int ROWS_AT_ONCE = 32;

    private final long cells;
    private final int width;
    private final Batch batch;
    private final long[] starts = new long[ROWS_AT_ONCE];
    private final long[][] columns;

    public Feeder(Schema schema, long cells, int capacity) {
        this.cells = cells;
        width = schema.cells();
        batch = new Batch(schema, capacity);
        columns = new long[width][capacity];
    }

    public int capacity() {
        return batch.labels.length;
    }

    /** The batch of the rows {@code rowAt(0)} to {@code rowAt(size - 1)}, which the caller vouches for. */
    public Batch batch(int size, IntToLongFunction rowAt) {
        for (int from = 0; from < size; from += ROWS_AT_ONCE) {
            int rows = Math.min(ROWS_AT_ONCE, size - from);
            for (int row = 0; row < rows; row++) {
                starts[row] = cells + rowAt.applyAsLong(from + row) * width * Long.BYTES;
            }
            gather(from, rows);
        }
        batch.fill(columns, size);
        return batch;
    }

    /** Across the rows rather than along them, so that their cache misses overlap. */
    private void gather(int from, int rows) {
        for (int cell = 0; cell < width; cell++) {
            long[] column = columns[cell];
            long offset = (long) cell * Long.BYTES;
            for (int row = 0; row < rows; row++) {
                column[from + row] = Memory.getLong(starts[row] + offset);
            }
        }
    }
}
