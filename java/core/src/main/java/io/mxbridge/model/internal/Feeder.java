package io.mxbridge.model.internal;

import io.mxbridge.internal.memory.Memory;
import java.lang.ref.WeakReference;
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
    /** Kept from one run to the next, since Python collects its own garbage whenever the JVM does. */
    private WeakReference<Room> spare = new WeakReference<>(null);

    public Feeder(Schema schema) {
        this.schema = schema;
    }

    /** The rows {@code at(0)} to {@code at(count - 1)} of those at {@code cells}, which the caller vouches for. */
    public record Rows(long cells, int count, IntToLongFunction at) {}

    /** Gives the action each batch in turn, with the number of rows before it. A batch's memory is then used again. */
    public synchronized void forEach(Rows rows, int batchSize, ObjIntConsumer<Batch> action) {
        int capacity = Math.min(batchSize, rows.count);
        Room room = room(capacity);
        if (capacity == rows.count || capacity * schema.cells() < FEWEST_CELLS_AHEAD) {
            for (int from = 0; from < rows.count; from += capacity) {
                action.accept(room.next(rows, from), from);
            }
            return;
        }
        Batch batch = room.next(rows, 0);
        for (int from = 0; from < rows.count; from += capacity) {
            int next = from + batch.size();
            CompletableFuture<Batch> ahead = CompletableFuture.supplyAsync(() -> room.other(rows, next), AHEAD);
            try {
                action.accept(batch, from);
            } finally {
                batch = ahead.join(); // even after a failure, since the caller may free the rows once this returns
            }
        }
    }

    private Room room(int capacity) {
        Room room = spare.get();
        if (room == null || room.capacity != capacity) {
            room = new Room(capacity);
            spare = new WeakReference<>(room);
        }
        return room;
    }

    private final class Room {
        private final int capacity;
        private final long[] starts = new long[ROWS_AT_ONCE];
        private final long[][] columns;
        private Batch latest;
        private Batch before;

        Room(int capacity) {
            this.capacity = capacity;
            latest = new Batch(schema, capacity);
            columns = new long[schema.cells()][capacity];
        }

        /** Makes the batch that starts at this row, in place of the latest. */
        Batch next(Rows rows, int first) {
            int size = Math.min(capacity, rows.count - first);
            for (int from = 0; from < size; from += ROWS_AT_ONCE) {
                int count = Math.min(ROWS_AT_ONCE, size - from);
                for (int row = 0; row < count; row++) {
                    starts[row] = rows.cells + rows.at.applyAsLong(first + from + row) * columns.length * Long.BYTES;
                }
                gather(from, count);
            }
            latest.fill(columns, size);
            return latest;
        }

        /** The same, while the latest is still in use. */
        Batch other(Rows rows, int first) {
            Batch free = before == null ? new Batch(schema, capacity) : before;
            before = latest;
            latest = free;
            return next(rows, first);
        }

        /** Across the rows rather than along them, so that their cache misses overlap. */
        private void gather(int from, int rows) {
            for (int cell = 0; cell < columns.length; cell++) {
                long[] column = columns[cell];
                long offset = (long) cell * Long.BYTES;
                for (int row = 0; row < rows; row++) {
                    column[from + row] = Memory.getLong(starts[row] + offset);
                }
            }
        }
    }
}
