package io.mxbridge.internal.table;

import io.mxbridge.internal.kernel.Kernels;
import io.mxbridge.internal.kernel.RowMath;
import io.mxbridge.internal.memory.LongArray;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.memory.Prefetch;
import io.mxbridge.internal.memory.RadixSort;
import io.mxbridge.internal.table.batch.KeyBatch;
import io.mxbridge.internal.table.index.Entry;
import io.mxbridge.internal.table.rows.RowLayout;
import io.mxbridge.internal.table.rows.RowReader;
import io.mxbridge.internal.table.rows.RowStore;
import io.mxbridge.internal.table.rows.TableSettings;
import io.mxbridge.table.TableStats;
import java.lang.ref.Reference;
import java.util.Comparator;
import java.util.Optional;
import java.util.concurrent.locks.Lock;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.ObjIntConsumer;

/**
 * A table held still between two batches. Until the same thread closes this, whatever would change the table waits, and
 * reads go on.
 */
public final class Snapshot implements AutoCloseable {
    /** Snapshots of several tables are taken in this order, so that two threads cannot wait for each other. */
    public static final Comparator<TableEngine> ORDER = Comparator.comparingLong(table -> table.lock.rank);

    private static final int KEYS_AT_ONCE = 1 << 16;

    private final TableEngine table;
    private final RowStore store;
    private final Lock lock;

    public Snapshot(TableEngine table) {
        this.table = table;
        lock = table.freeze();
        store = table.store;
    }

    public TableSettings settings() {
        return store.settings;
    }

    public long step() {
        return table.step;
    }

    public TableStats stats() {
        return store.stats();
    }

    public long forgotten() {
        return store.forgotten();
    }

    /** The id of the table's last save, delta or load, which its next delta will name as its parent. */
    public Optional<String> savedId() {
        return Optional.ofNullable(table.baseline).map(Baseline::id);
    }

    /** Passes the rows, or else the pending keys, to {@code sink}, with the number of them in each chunk. */
    public void scan(boolean admitted, ObjIntConsumer<Chunk> sink) {
        scan(store.index::forEach, admitted, admitted ? stats().rows() : stats().pending(), sink);
    }

    /** The same for those among some entries, of which there are {@code total}. */
    void scan(Consumer<LongConsumer> entries, boolean admitted, long total, ObjIntConsumer<Chunk> sink) {
        try (Chunk chunk = new Chunk(settings().layout(), admitted, total);
                LongArray rows = new LongArray()) {
            rows.reserve(chunk.capacity());
            long step = step();
            int[] size = {0};
            Runnable flush = () -> {
                if (admitted) {
                    copyRows(rows, size[0], chunk.columns);
                }
                sink.accept(chunk, size[0]);
                size[0] = 0;
            };
            entries.accept(entry -> {
                if (admitted ? Entry.row(entry) < 0 : Entry.row(entry) != Entry.PENDING) {
                    return;
                }
                int at = size[0]++;
                chunk.keys.set(at, Entry.key(entry));
                chunk.lastSteps.set(at, step + 1 - Entry.age(entry, step));
                chunk.counts.set(at, Entry.count(entry));
                rows.set(at, store.row(entry));
                if (size[0] == chunk.capacity()) {
                    flush.run();
                }
            });
            flush.run();
        }
    }

    /**
     * Writes the keys that have rows, in ascending order, and their values.
     *
     * @param columns for the weights and then each slot, an address with room for every row; it may stop short
     */
    public void export(long keys, long... columns) {
        long[] next = {keys};
        store.index.forEach(entry -> {
            if (Entry.row(entry) >= 0) {
                Memory.putLong(next[0], Entry.key(entry));
                next[0] += Long.BYTES;
            }
        });
        long size = stats().rows();
        RadixSort.sort(keys, size);
        RowLayout layout = settings().layout();
        for (long first = 0; columns.length > 0 && first < size; first += KEYS_AT_ONCE) {
            try (KeyBatch batch = table.batch(keys + first * Long.BYTES, Math.min(KEYS_AT_ONCE, size - first))) {
                store.resolve(batch);
                for (int column = 0; column < columns.length; column++) {
                    long bytes = layout.bytes(column);
                    RowReader.read(batch, layout.offset(column), bytes, columns[column] + first * bytes);
                }
            }
        }
    }

    @Override
    public void close() {
        lock.unlock();
        Reference.reachabilityFence(table);
    }

    private void copyRows(LongArray rows, int size, long[] columns) {
        RowMath math = Kernels.rowMath(settings().dim());
        RowLayout layout = settings().layout();
        int atOnce = Prefetch.rowsAtOnce(layout.rowBytes());
        for (int i = 0; i < size; i++) {
            if (i % atOnce == 0) {
                Prefetch.rows(rows.at(i), Math.min(atOnce, size - i), 0, layout.rowBytes());
            }
            for (int column = 0; column < columns.length; column++) {
                long bytes = layout.bytes(column);
                math.copy(rows.get(i) + layout.offset(column), columns[column] + i * bytes, bytes);
            }
        }
    }
}
