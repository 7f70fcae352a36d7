package io.mxbridge.internal.table;

import io.mxbridge.internal.Ranges;
import io.mxbridge.internal.kernel.Kernel;
import io.mxbridge.internal.kernel.Kernels;
import io.mxbridge.internal.memory.WorkspaceBlock;
import io.mxbridge.internal.table.batch.BatchPool;
import io.mxbridge.internal.table.batch.KeyBatch;
import io.mxbridge.internal.table.index.Entry;
import io.mxbridge.internal.table.rows.AccessMode;
import io.mxbridge.internal.table.rows.Eviction;
import io.mxbridge.internal.table.rows.RowReader;
import io.mxbridge.internal.table.rows.RowStore;
import io.mxbridge.internal.table.rows.RowWriter;
import io.mxbridge.internal.table.rows.TableSettings;
import io.mxbridge.internal.table.search.Search;
import io.mxbridge.table.TableStats;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.Lock;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * A table's operations, on raw float32 and int64 memory whose size the caller vouches for.
 *
 * <p>Each is atomic: those that change the table exclude all others, and those that only read run side by side.
 * Lookups and updates are those of the group that has this table {@link #alone}.
 */
public final class TableEngine implements AutoCloseable {
    /** Frees what users forgot to close. */
    public static final Cleaner CLEANER = Cleaner.create();

    /** Only {@link #takeOver} replaces it, so it is read under the lock. */
    RowStore store;

    final BatchPool batches = new BatchPool();
    final TableLock lock = new TableLock();
    volatile long step;
    /** Null until the table is saved or loaded. */
    volatile Baseline baseline;

    private final TableSettings settings;
    private final GroupEngine alone;
    private Search search;
    /** Frees the store and its search. */
    private final AtomicReference<Runnable> owned;

    private final Cleaner.Cleanable release;
    private volatile boolean closed;

    public TableEngine(TableSettings settings) {
        this.settings = settings;
        store = new RowStore(settings);
        search = new Search(store);
        owned = new AtomicReference<>(freeing(store, search));
        release = CLEANER.register(this, closing(owned, batches));
        alone = new GroupEngine(List.of(this));
    }

    /** The group of this one table. */
    public GroupEngine alone() {
        return alone;
    }

    public TableSettings settings() {
        return settings;
    }

    /** The number of steps taken. */
    public long step() {
        requireOpen();
        return step;
    }

    public TableStats stats() {
        return reading(() -> store.stats());
    }

    /** Sizes a new table's index. A cap on bytes must leave room for rows, so under one the hint is ignored. */
    public void expect(long keys) {
        if (settings.maxBytes() == TableSettings.NO_CAP) {
            changing(() -> store.index.expect(Math.min(keys, settings.bounds().mostRows())));
        }
    }

    public boolean contains(long key) {
        return rowAddress(key) != 0;
    }

    /** The workspaces that hold the rows. */
    public List<WorkspaceBlock> blocks() {
        return reading(() -> store.blocks());
    }

    /** Where a key's row lies, or 0. It stays there until the key is evicted or the table closes. */
    public long rowAddress(long key) {
        long row = reading(() -> store.row(store.index.find(key)));
        return row == KeyBatch.NO_ROW ? 0 : row;
    }

    /** De-duplicates {@code count} keys, for any number of operations on this table. The caller closes the batch. */
    public KeyBatch batch(long keys, long count) {
        requireOpen();
        KeyBatch batch = batches.take();
        try {
            batch.begin(count, true);
            batch.append(keys, count);
            return batch;
        } catch (RuntimeException | Error e) {
            batch.close();
            throw e;
        }
    }

    /** Writes one slot of each position, and changes nothing. */
    public void readSlot(KeyBatch batch, String slot, long out) {
        int column = settings.column(slot);
        long offset = settings.layout().offset(column);
        long bytes = settings.layout().bytes(column);
        requireOwn(batch);
        holding(lock.readRows(), () -> {
            store.resolve(batch);
            RowReader.read(batch, offset, bytes, out);
        });
    }

    /**
     * Overwrites rows, inserting those that are missing. Of a repeated key, the last position counts.
     *
     * @param columns for the weights and then each slot, the address of a row for each position, or 0 to leave it
     */
    public void assign(KeyBatch batch, long[] columns) {
        requireOwn(batch);
        RowWriter.requireFinite(batch, columns, settings);
        changing(() -> {
            AccessMode mode = RowWriter.leavesAny(columns) ? AccessMode.INSERT : AccessMode.OVERWRITE;
            store.admission.reserve(batch, mode, step + 1, false);
            store.admission.commit(batch, mode, step + 1);
            RowWriter.write(batch, columns, settings);
        });
    }

    /** Forgets these keys and their counts, and returns how many had rows. */
    public long remove(KeyBatch batch) {
        requireOwn(batch);
        return forgetting(() -> {
            store.resolve(batch);
            for (int unique = 0; unique < batch.uniques(); unique++) {
                if (batch.entries.get(unique) != Entry.NONE) {
                    store.remove(batch.entries.get(unique));
                }
            }
        });
    }

    /** Evicts by idleness and then by frequency, where each is given, and returns how many rows went. */
    public long evict(OptionalLong idleSteps, OptionalLong keep) {
        idleSteps.ifPresent(steps -> Ranges.closed("idle_steps", steps, 1, (1L << 32) - 1));
        keep.ifPresent(rows -> Ranges.closed("keep", rows, 0, Long.MAX_VALUE));
        return forgetting(() -> {
            Eviction eviction = new Eviction(store, step);
            idleSteps.ifPresent(eviction::idleFor);
            keep.ifPresent(eviction::allBut);
            store.trim();
        });
    }

    /** Runs searches while nothing changes the table. They do not wait for a save. */
    public <T> T searching(Function<Search, T> action) {
        return reading(() -> action.apply(search));
    }

    /** An independent table that will train exactly as this one would. */
    public TableEngine copy() {
        return copy(settings.copy());
    }

    /** The same under other settings, which must have this layout and allow this many rows. */
    public TableEngine copy(TableSettings other) {
        try (Snapshot source = new Snapshot(this);
                Restore target = new Restore(other, step, source.stats(), source.forgotten())) {
            source.scan(true, target::add);
            source.scan(false, target::add);
            return target.finish();
        }
    }

    /** Replaces all keys, rows and the step by those of a table that was restored with its settings, and closes that. */
    public void takeOver(TableEngine restored) {
        changing(() -> {
            restored.store.succeed(store);
            store = restored.store;
            search = restored.search;
            step = restored.step;
            owned.set(restored.owned.getAndSet(owned.get()));
        });
        restored.close();
    }

    /** Has deltas follow the file that this table has just been restored from, along with the others of that {@code base}. */
    public void follow(String id, Object base) {
        changing(() -> {
            store.changes.begin(store.stats(), step + 1);
            baseline = new Baseline(id, step, base, store.changes);
        });
    }

    /**
     * For a table that has just been loaded from a file that nobody keeps, and that no delta may follow.
     *
     * @param later null, or the table that wrote the file and has trained on. Deltas then follow its last save
     */
    public void standInFor(TableEngine later) {
        changing(() -> baseline = later == null ? null : later.reading(() -> inherit(later)));
    }

    /** Waits for operations under way, and returns all memory. Closing again does nothing. */
    @Override
    public void close() {
        requireNotSaving();
        Lock[] both = {lock.changeTurn(), lock.writeRows()};
        TableLock.lockAll(both);
        try {
            closed = true;
            release.clean();
        } finally {
            TableLock.unlockAll(both);
        }
    }

    /** Runs while the table is open and nothing changes it. */
    <T> T reading(Supplier<T> action) {
        return holding(lock.readRows(), action);
    }

    /** Keeps the table open and unchanged until the lock that is returned is unlocked. */
    Lock freeze() {
        return acquire(lock.saveTurn());
    }

    /** Whether the table is still as it was saved or loaded. The caller keeps changes and other saves out. */
    boolean isUnchanged() {
        return isTracked() && baseline.step() == step && store.changes.isEmpty();
    }

    /** Whether the store's log holds all changes since the baseline. */
    boolean isTracked() {
        return baseline != null && baseline.log() == store.changes;
    }

    /** Runs while the table is open and nothing else uses it. */
    void changing(Runnable action) {
        requireNotSaving();
        holding(lock.changeTurn(), () -> holding(lock.writeRows(), action));
    }

    /** The learning rate of the step to come. */
    double nextRate() {
        return settings.optimizer().getLearningRate((int) Math.min(step, Integer.MAX_VALUE), 0);
    }

    /** The kernel of the step to come. */
    Kernel kernelAt(double rate) {
        return Kernels.forRows(settings.optimizer().rule(rate, step + 1), settings.dim());
    }

    /** A signal handler can run in the middle of a save, and would wait for its own thread. */
    void requireNotSaving() {
        if (lock.isSavedByThisThread()) {
            throw new IllegalStateException(settings.label() + " is being saved by this thread, so it cannot be changed"
                    + " or closed: in a signal handler, set a flag or raise");
        }
    }

    void requireOpen() {
        if (closed) {
            throw new IllegalStateException(settings.label() + " is closed");
        }
    }

    private Baseline inherit(TableEngine later) {
        if (!later.isTracked()) {
            return later.baseline;
        }
        store.changes.inherit(later.store.changes);
        return new Baseline(later.baseline.id(), later.baseline.step(), later.baseline.base(), store.changes);
    }

    private long forgetting(Runnable action) {
        long[] gone = {0};
        changing(() -> {
            long before = store.stats().evicted();
            action.run();
            gone[0] = store.stats().evicted() - before;
        });
        return gone[0];
    }

    private void holding(Lock which, Runnable action) {
        holding(which, () -> {
            action.run();
            return null;
        });
    }

    private <T> T holding(Lock which, Supplier<T> action) {
        acquire(which);
        try {
            return action.get();
        } finally {
            which.unlock();
            Reference.reachabilityFence(this);
        }
    }

    private Lock acquire(Lock which) {
        which.lock();
        if (closed) {
            which.unlock();
            requireOpen();
        }
        return which;
    }

    private void requireOwn(KeyBatch batch) {
        if (batch.pool != batches) {
            throw new IllegalArgumentException(
                    "these addresses are another table's: ask " + settings.label() + " for its own");
        }
    }

    /** Static, so that the action does not keep the table reachable. */
    private static Runnable closing(AtomicReference<Runnable> owned, BatchPool batches) {
        return () -> {
            owned.get().run();
            batches.close();
        };
    }

    private static Runnable freeing(RowStore store, Search search) {
        return () -> {
            store.close();
            search.close();
        };
    }
}
