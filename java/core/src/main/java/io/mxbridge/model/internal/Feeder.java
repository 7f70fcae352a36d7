package io.mxbridge.model.internal;

import io.mxbridge.internal.memory.Memory;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.function.IntToLongFunction;
import java.util.function.ObjIntConsumer;

/** Makes batches of encoded rows that lie off the heap in any order. A large one is made while the last is in use. */
public final class Feeder {
    private static final int ROWS_AT_ONCE = 32;
    /** A smaller batch is made in less time than it takes to wake a thread. */
    private static final int FEWEST_CELLS_AHEAD = 1 << 15;

    private static final Executor AHEAD = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "mxbridge-feeder");
        thread.setDaemon(true);
        return thread;
    });

    private final Schema schema;
    private final long cells;
    private final int count;
    private final IntToLongFunction rowAt;
    private final long[] starts = new long[ROWS_AT_ONCE];

    /** Feeds the rows {@code rowAt(0)} to {@code rowAt(count - 1)} of {@code cells}, which the caller vouches for. */
    public Feeder(Schema schema, long cells, int count, IntToLongFunction rowAt) {
        this.schema = schema;
        this.cells = cells;
        this.count = count;
        this.rowAt = rowAt;
    }

    /** Gives the action each batch in turn, with the number of rows before it. A batch's memory is then used again. */
    public void forEach(int batchSize, ObjIntConsumer<Batch> action) {
        int capacity = Math.min(batchSize, count);
        Batch first = new Batch(schema, capacity);
        long[][] columns = new long[schema.cells()][capacity];
        if (capacity == count || capacity * columns.length < FEWEST_CELLS_AHEAD) {
            for (int from = 0; from < count; from += capacity) {
                action.accept(fill(first, columns, from), from);
            }
            return;
        }
        Batch[] batches = {fill(first, columns, 0), new Batch(schema, capacity)};
        for (int from = 0, turn = 0; from < count; from += capacity, turn ^= 1) {
            Batch spare = batches[turn ^ 1];
            int next = from + capacity;
            CompletableFuture<?> ahead = CompletableFuture.runAsync(() -> fill(spare, columns, next), AHEAD);
            try {
                action.accept(batches[turn], from);
            } finally {
                ahead.join(); // even after a failure, since the caller may free the rows once this returns
            }
        }
    }

    private Batch fill(Batch batch, long[][] columns, int first) {
        int size = Math.max(Math.min(columns[0].length, count - first), 0);
        for (int from = 0; from < size; from += ROWS_AT_ONCE) {
            int rows = Math.min(ROWS_AT_ONCE, size - from);
            for (int row = 0; row < rows; row++) {
                starts[row] = cells + rowAt.applyAsLong(first + from + row) * columns.length * Long.BYTES;
            }
            gather(columns, from, rows);
        }
        batch.fill(columns, size);
        return batch;
    }

    /** Across the rows rather than along them, so that their cache misses overlap. */
    private void gather(long[][] columns, int from, int rows) {
        for (int cell = 0; cell < columns.length; cell++) {
            long[] column = columns[cell];
            long offset = (long) cell * Long.BYTES;
            for (int row = 0; row < rows; row++) {
                column[from + row] = Memory.getLong(starts[row] + offset);
            }
        }
    }
}
