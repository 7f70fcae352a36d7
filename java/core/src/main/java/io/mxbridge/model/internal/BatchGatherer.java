package io.mxbridge.model.internal;

import io.mxbridge.internal.memory.Memory;
import io.mxbridge.model.internal.schema.EncodedRows;
import io.mxbridge.model.internal.schema.Schema;
import java.lang.ref.WeakReference;
import java.util.Comparator;
import java.util.function.IntToLongFunction;
import java.util.function.ObjIntConsumer;
import java.util.stream.IntStream;

/** Makes batches, one after another in the same memory, of encoded rows that lie off the heap in any order. */
public final class BatchGatherer {
    private static final int ROWS_AT_ONCE = 32;

    private final Schema schema;
    private final long mostKeys;
    /** First come cells that between them touch every cache line of a row, so that no miss is left to come alone. */
    private final int[] cellOrder;

    private final long[] starts = new long[ROWS_AT_ONCE];
    /** Kept from one run to the next, since Python collects its own garbage whenever the JVM does. */
    private WeakReference<Batch> spare = new WeakReference<>(null);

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
        Batch batch = room(Math.min(batchSize, rows.count));
        int size = batchSize;
        for (int first = 0; first < rows.count; first += size) {
            size = Math.min(size, rows.count - first);
            for (int from = 0; from < size; from += ROWS_AT_ONCE) {
                gather(rows, first + from, Math.min(ROWS_AT_ONCE, size - from), batch.columns, from);
            }
            if (schema.hasBags()) {
                gatherEntries(rows, first, size, batch);
            }
            batch.fill(size);
            while (batch.distinct() > mostKeys && size > 1) {
                size /= 2;
                batch.fill(size);
            }
            action.accept(batch, first);
        }
    }

    private Batch room(int capacity) {
        Batch batch = spare.get();
        if (batch == null || batch.labels.length < capacity) {
            batch = new Batch(schema, capacity);
            spare = new WeakReference<>(batch);
        }
        return batch;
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
