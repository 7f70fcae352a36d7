package io.mxbridge.internal.table;

import io.mxbridge.internal.table.batch.KeyBatch;
import io.mxbridge.internal.table.index.Entry;
import io.mxbridge.internal.table.rows.RowWriter;
import io.mxbridge.internal.table.rows.TableSettings;
import io.mxbridge.table.TableStats;

/** Builds a table from the chunks of a {@link Snapshot}. Closing it before {@link #finish} discards the table. */
public final class Restore implements AutoCloseable {
    private final TableEngine table;
    private final TableStats stats;
    private final long forgotten;
    private boolean finished;

    public Restore(TableSettings settings, long step, TableStats stats, long forgotten) {
        this.stats = stats;
        this.forgotten = forgotten;
        table = new TableEngine(settings);
        table.step = step;
        try {
            table.store.admission.reserveFor(stats);
        } catch (RuntimeException | Error e) {
            table.close();
            throw e;
        }
    }

    /**
     * Adds the first {@code size} keys of a chunk.
     *
     * @throws IllegalArgumentException if no table could have held them
     */
    public void add(Chunk chunk, int size) {
        long before = keyCount();
        write(table, chunk, size);
        if (keyCount() != before + size) {
            throw new IllegalArgumentException("a key is stored twice, or is a padding key");
        }
    }

    /** Gives keys the rows, counts and ages that a chunk has for them, in a table that nothing else is using. */
    static void write(TableEngine table, Chunk chunk, int size) {
        try (KeyBatch batch = table.batch(chunk.keys.address(), size)) {
            RowWriter.requireFinite(batch, chunk.columns, table.settings());
            table.store.admission.restore(batch, chunk.admitted);
            RowWriter.write(batch, chunk.columns, table.settings());
            for (int i = 0; i < size; i++) {
                int unique = batch.uniqueAt(i);
                long lastStep = chunk.lastSteps.get(i);
                if (chunk.counts.get(i) < 0 || lastStep < 0 || lastStep > table.step + 1) {
                    throw new IllegalArgumentException("key " + batch.key(unique) + " has an impossible count or age");
                }
                Entry.setCount(batch.entries.get(unique), chunk.counts.get(i));
                Entry.markUsed(batch.entries.get(unique), lastStep);
            }
        }
    }

    /** Hands the table over. */
    public TableEngine finish() {
        table.changing(() -> table.store.restoreTotals(stats, forgotten));
        finished = true;
        return table;
    }

    @Override
    public void close() {
        if (!finished) {
            table.close();
        }
    }

    private long keyCount() {
        TableStats now = table.store.stats();
        return now.rows() + now.pending();
    }
}
