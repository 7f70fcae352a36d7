package io.mxbridge.model.internal.batch;

import io.mxbridge.internal.memory.Memory;
import io.mxbridge.model.internal.schema.EncodedRows;
import io.mxbridge.model.internal.schema.Schema;
import java.lang.ref.WeakReference;
import java.util.Comparator;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.IntToLongFunction;
import java.util.function.ObjIntConsumer;
import java.util.stream.IntStream;

/**
 * Makes batches of encoded rows that lie off the heap in any order. Two take turns, so that a large one can be made on
 * another thread while the one before it is in use.
 */
public final class BatchGatherer {
    private static final int ROWS_AT_ONCE = 32;
    /** The cells of a batch that take a millisecond to gather, which is worth starting a thread for. */
    private static final int LARGE = 1 << 17;

    private final Schema schema;
    private final long mostKeys;
    /** First come cells that between them touch every cache line of a row, so that no miss is left to come alone. */
    private final int[] cellOrder;

    private final long[] starts = new long[ROWS_AT_ONCE];
    /** Kept from one run to the next, since Python collects its own garbage whenever the JVM does. */
    private WeakReference<Batch[]> spare = new WeakReference<>(null);

    /** A batch is cut short where it would have over {@code mostKeys} distinct keys. */
    public BatchGatherer(Schema schema, long mostKeys) {
        this.schema = schema;
        this.mostKeys = mostKeys;
        int last = schema.cells() - 1;
        Comparator<Integer> order = Comparator.comparing(cell -> cell * Long.BYTES % Memory.LINE != 0 && cell != last);
        cellOrder = IntStream.rangeClosed(0, last)
                .boxed()
                .sorted(order)
                .mapToInt(cell -> cell)
                .toArray();
    }

    /** The rows {@code at(0)} to {@code at(count - 1)} of some encoded ones. */
    public record Rows(EncodedRows from, int count, IntToLongFunction at) {}

    /** Gives the action each batch in turn, with the number of rows before it. */
    public synchronized void forEach(Rows rows, int batchSize, ObjIntConsumer<Batch> action) {
        Batch[] room = room(Math.min(batchSize, rows.count));
        Executor maker = (long) batchSize * schema.cells() < LARGE
                ? Runnable::run
                : task -> new Thread(task, "mxbridge-gatherer").start();
        Batch batch = make(rows, 0, batchSize, room[0]);
        int before = 0;
        while (before + batch.size() < rows.count) {
            int size = batch.size();
            int first = before + size;
            Batch other = room[batch == room[0] ? 1 : 0];
            CompletableFuture<Batch> next = CompletableFuture.supplyAsync(() -> make(rows, first, size, other), maker);
            try {
                action.accept(batch, before);
            } finally {
                batch = await(next); // even after a failure, since it reads the caller's memory
            }
            before = first;
        }
        if (rows.count > 0) {
            action.accept(batch, before);
        }
    }

    private static Batch await(CompletableFuture<Batch> next) {
        try {
            return next.join();
        } catch (CompletionException failure) {
            if (failure.getCause() instanceof Error error) {
                throw error;
            }
            throw failure.getCause() instanceof RuntimeException cause ? cause : failure;
        }
    }

    private Batch make(Rows rows, int first, int most, Batch batch) {
        int size = Math.min(most, rows.count - first);
        for (int from = 0; from < size; from += ROWS_AT_ONCE) {
            gather(rows, first + from, Math.min(ROWS_AT_ONCE, size - from), batch.columns, from);
        }
        if (schema.hasBags()) {
            gatherEntries(rows, first, size, batch);
        }
        batch.fill(size);
        while (batch.distinct() > mostKeys && batch.size() > 1) {
            batch.fill(batch.size() / 2);
        }
        return batch;
    }

    private Batch[] room(int capacity) {
        Batch[] room = spare.get();
        if (room == null || room[0].labels.length < capacity) {
            room = new Batch[] {new Batch(schema, capacity), new Batch(schema, capacity)};
            spare = new WeakReference<>(room);
        }
        return room;
    }

    /** Across the rows rather than along them, so that their cache misses overlap. */
    private void gather(Rows rows, int first, int count, long[][] columns, int to) {
        for (int row = 0; row < count; row++) {
            starts[row] = rows.from.cellsOf(rows.at.applyAsLong(first + row));
        }
        for (int cell : cellOrder) {
            long[] column = columns[cell];
            long offset = (long) cell * Long.BYTES;
            for (int row = 0; row < count; row++) {
                column[to + row] = Memory.getLong(starts[row] + offset);
            }
        }
    }

    private static void gatherEntries(Rows rows, int first, int count, Batch batch) {
        long longs = 0;
        for (int row = first; row < first + count; row++) {
            longs += rows.from.entryLongs(rows.at.applyAsLong(row));
        }
        batch.reserveEntries(longs);
        for (int row = first, used = 0; row < first + count; row++) {
            used = rows.from.copyEntries(rows.at.applyAsLong(row), batch.entries, used);
        }
    }
}
