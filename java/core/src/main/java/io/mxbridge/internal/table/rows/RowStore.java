package io.mxbridge.internal.table.rows;

import static io.mxbridge.internal.table.batch.KeyBatch.NO_ROW;

import io.mxbridge.internal.Parallel;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.memory.Prefetch;
import io.mxbridge.internal.memory.Scratch;
import io.mxbridge.internal.memory.WorkspaceBlock;
import io.mxbridge.internal.table.batch.KeyBatch;
import io.mxbridge.internal.table.index.Arc;
import io.mxbridge.internal.table.index.Entry;
import io.mxbridge.internal.table.index.KeyIndex;
import io.mxbridge.table.TableFullException;
import io.mxbridge.table.TableStats;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.LongStream;

/**
 * Gives keys their rows. It joins the {@link KeyIndex} to the {@link RowPages}, admits new keys and enforces the cap on
 * memory. The caller does the locking.
 *
 * <p>A batch remembers the store's version along with its rows, so the update after a lookup searches the index again
 * only if keys have come, gone or moved in between. All memory is allocated before a key is admitted, so a refusal
 * changes nothing.
 */
public final class RowStore implements AutoCloseable {
    /** Keys for one thread to take at a time. */
    public static final int GRAIN = 512;

    public final TableSettings settings;
    public final KeyIndex index = new KeyIndex();
    public final RowPages pages;
    public final ChangeLog changes = new ChangeLog(index);

    long pending;
    long evicted;
    /** The pending keys ever evicted or removed. */
    long forgotten;

    private long admitted;
    /** Null for a table with no bounds. */
    private final Replacement replacement;

    private final RowInitializer initializer;
    /** Advances whenever a key comes, goes or moves, which outdates what batches have resolved. */
    private long version;

    public RowStore(TableSettings settings) {
        this.settings = settings;
        pages = new RowPages(
                settings.layout(), settings.maxBytes(), settings.bounds().mostRows());
        replacement = settings.bounds().any() ? new Replacement(this) : null;
        initializer = new RowInitializer(settings);
        for (long key : settings.paddingKeys()) {
            KeyIndex.Reservation room = index.new Reservation();
            room.add(key);
            room.make();
            Entry.setRow(index.insert(key), Entry.PADDING);
        }
        long least = bytes() + pages.bytesToReserve(1);
        if (least > settings.maxBytes()) {
            close();
            throw new IllegalArgumentException(
                    "max_bytes must be at least " + least + " to hold any row, got " + settings.maxBytes());
        }
    }

    long bytes() {
        return index.bytes() + pages.bytes();
    }

    public TableStats stats() {
        return new TableStats(pages.size(), bytes(), admitted, evicted, pending);
    }

    /** The workspaces that hold the rows. */
    public List<WorkspaceBlock> blocks() {
        return pages.blocks();
    }

    /** The pending keys ever evicted or removed, which decides those that go next. */
    public long forgotten() {
        return forgotten;
    }

    /** Changes whenever a key comes, goes or moves. */
    public long version() {
        return version;
    }

    /** Takes over the totals of the table that this one restores. */
    public void restoreTotals(TableStats stats, long forgottenKeys) {
        admitted = stats.admitted();
        evicted = stats.evicted();
        forgotten = forgottenKeys;
    }

    /** Outdates all that batches have resolved, after entries have moved. */
    public void outdate() {
        version++;
    }

    /** Outdates all that batches have resolved in the store that this one replaces. */
    public void succeed(RowStore former) {
        version = Math.max(version, former.version) + 1;
    }

    /** The address of an entry's row, or {@link KeyBatch#NO_ROW}. */
    public long row(long entry) {
        int row = entry == Entry.NONE ? Entry.PENDING : Entry.row(entry);
        return row < 0 ? NO_ROW : pages.address(row);
    }

    /** Brings a batch's entries and rows up to date, and changes nothing in the store. */
    public void resolve(KeyBatch batch) {
        if (batch.version != version) {
            resolveThen(batch, (from, to) -> {});
        }
    }

    /**
     * Allocates all that {@link #commit} will need for a batch. No key, row, count or age changes. A lookup links the
     * batch first.
     *
     * @throws TableFullException if the batch does not fit
     */
    public void reserve(KeyBatch batch, AccessMode mode, long step) {
        if (replacement != null) {
            requireWithinMaxRows(batch);
            replacement.expect(0, 0);
            version += settings.bounds().idleSteps().isPresent() && index.trimSparse() ? 1 : 0;
        }
        if (mode != AccessMode.UPDATE_ADMITTED) {
            resolve(batch);
            makeRoom(batch, mode);
        }
    }

    /**
     * Notes a batch's keys as used in a step, evicts what the bounds call for, and admits the keys that are due. It cannot fail, provided that nothing has
     * changed the store since {@link #reserve} was given the same arguments.
     */
    public void commit(KeyBatch batch, AccessMode mode, long step) {
        resolveAndNote(batch, mode, step);
        if (replacement != null) {
            replacement.evictFor(batch, step);
            resolve(batch);
        }
        admit(batch, mode, step);
    }

    /** Whether a bound or a cap may refuse a batch, so that it must go through {@link #reserve} and {@link #commit}. */
    public boolean mayRefuse(KeyBatch batch) {
        return replacement != null
                || settings.maxBytes() != TableSettings.NO_CAP
                || batch.uniques() > Integer.MAX_VALUE - pages.size();
    }

    /** Finds, counts and ages each key in one pass, and allocates what {@link #admit} will need. */
    public void noteAndReserve(KeyBatch batch, AccessMode mode, long step) {
        resolveAndNote(batch, mode, step);
        if (mode != AccessMode.UPDATE_ADMITTED) {
            makeRoom(batch, mode);
        }
    }

    /** Gives rows to the keys that are due, once there is room for them. */
    public void admit(KeyBatch batch, AccessMode mode, long step) {
        if (mode != AccessMode.UPDATE_ADMITTED && batch.incomplete) {
            enterRowless(batch, mode, step);
        }
        batch.usedInStep = step;
    }

    /** Makes room for the keys of a table that is being restored. */
    public void reserveFor(TableStats stats) {
        requireRoom(stats.rows(), pages.bytesToReserve(stats.rows()));
        pages.reserve(stats.rows(), 0);
        index.expect(stats.rows() + stats.pending());
        requireRoom(0, 0);
    }

    /** Enters stored keys, and evicts none. The caller sets their counts and ages, and writes their rows. */
    public void restore(KeyBatch batch, boolean withRows) {
        AccessMode mode = withRows ? AccessMode.OVERWRITE : AccessMode.RESTORE_PENDING;
        resolve(batch);
        makeRoom(batch, mode);
        admit(batch, mode, 0);
    }

    /** Forgets a key, unless it is padding. */
    public void remove(long entry) {
        if (Entry.row(entry) != Entry.PADDING) {
            changes.removing(entry);
            int rows = unlink(entry);
            countRemoved(rows, 1 - rows);
        }
    }

    /** Moves the entries that are to go to the front of a list, and returns their number. */
    @FunctionalInterface
    interface Filter {
        int choose(long[] entries, int count);
    }

    /** Forgets the keys of an arc that a filter chooses, but for padding. The filter runs on several threads. */
    void removeAll(Arc arc, Filter filter) {
        LongAdder rows = new LongAdder();
        LongAdder keys = new LongAdder();
        index.scanInParallel(arc, (entries, count) -> {
            int removedRows = 0;
            int removedKeys = 0;
            int chosen = filter.choose(entries, count);
            changes.removing(entries, chosen);
            for (int i = 0; i < chosen; i++) {
                if (Entry.row(entries[i]) != Entry.PADDING) {
                    removedRows += unlink(entries[i]);
                    removedKeys++;
                }
            }
            rows.add(removedRows);
            keys.add(removedKeys);
        });
        countRemoved(rows.sum(), keys.sum() - rows.sum());
    }

    /** Tidies the index after removals. Under {@code max_bytes} it shrinks to its keys, to leave room for rows. */
    public void trim() {
        version++;
        index.trim(settings.maxBytes() != TableSettings.NO_CAP);
    }

    @Override
    public void close() {
        index.close();
        pages.close();
        changes.close();
        if (replacement != null) {
            replacement.close();
        }
    }

    /** Returns 1 if the key had a row, and otherwise 0. */
    private int unlink(long entry) {
        int row = Entry.row(entry);
        index.remove(entry);
        if (row == Entry.PENDING) {
            return 0;
        }
        pages.free(row);
        return 1;
    }

    private void countRemoved(long rows, long pendingKeys) {
        version += rows + pendingKeys;
        pages.countFreed(rows);
        evicted += rows;
        pending -= pendingKeys;
        forgotten += pendingKeys;
    }

    private void requireWithinMaxRows(KeyBatch batch) {
        long most = settings.bounds().mostRows();
        if (batch.uniques() <= most) {
            return;
        }
        long distinct = LongStream.range(0, batch.uniques())
                .filter(unique -> !settings.isPadding(batch.key(unique)))
                .count();
        if (distinct > most) {
            throw new TableFullException("the batch has " + distinct + " distinct keys, but max_rows of "
                    + settings.label() + " is " + most + ": split the batch, or raise max_rows");
        }
    }

    private void resolveAndNote(KeyBatch batch, AccessMode mode, long step) {
        // The update after a lookup has nothing new to note, unless a save came between them.
        if (mode == AccessMode.LOOKUP
                || batch.version != version
                || batch.usedInStep != step
                || changes.beganIn(step)) {
            resolveThen(batch, (from, to) -> {
                noteRows(batch, from, to, mode, step);
                changes.markAll(batch, from, to);
            });
        }
    }

    /** Runs {@code next} on each few keys while their entries are still in the cache. */
    private void resolveThen(KeyBatch batch, Parallel.Body next) {
        boolean stale = batch.version != version;
        if (stale) {
            batch.incomplete = false;
            batch.usedInStep = KeyBatch.UNRESOLVED;
        }
        Parallel.forEach(batch.uniques(), GRAIN, (from, to) -> {
            if (stale) {
                findRows(batch, from, to);
            }
            next.run(from, to);
        });
        batch.version = version;
    }

    private void findRows(KeyBatch batch, long from, long to) {
        index.find(batch.keys, batch.entries, from, to);
        for (long unique = from; unique < to; unique++) {
            long entry = batch.entries.get(unique);
            long row = row(entry);
            batch.rows.set(unique, row);
            if (row == NO_ROW && !batch.incomplete && !isPadding(entry)) {
                batch.incomplete = true;
            }
        }
    }

    private static void noteRows(KeyBatch batch, long from, long to, AccessMode mode, long step) {
        for (long unique = from; unique < to; unique++) {
            if (batch.rows.get(unique) != NO_ROW) {
                note(batch, unique, mode, step);
            }
        }
    }

    private static void note(KeyBatch batch, long unique, AccessMode mode, long step) {
        long entry = batch.entries.get(unique);
        Entry.markUsed(entry, step);
        if (mode == AccessMode.LOOKUP) {
            Entry.addToCount(entry, batch.occurrences(unique));
        }
    }

    /** Enters the keys that {@link #makeRoom} listed. */
    private void enterRowless(KeyBatch batch, AccessMode mode, long step) {
        resolve(batch);
        long rowsBefore = admitted;
        long pendingBefore = pending;
        batch.incomplete = false;
        for (int listed = 0; listed < batch.rowlessCount(); listed++) {
            if (listed % Prefetch.MOST_ROWS == 0) {
                prefetchBuckets(batch, listed);
            }
            insert(batch, batch.rowless(listed), mode);
            note(batch, batch.rowless(listed), mode, step);
            changes.mark(batch.entries.get(batch.rowless(listed)));
        }
        if (admitted != rowsBefore || pending != pendingBefore) {
            batch.version = ++version;
            Parallel.forEach(
                    batch.rowlessCount(),
                    GRAIN,
                    (from, to) -> settleNewRows(batch, from, to, mode != AccessMode.OVERWRITE));
        }
    }

    private void prefetchBuckets(KeyBatch batch, int firstListed) {
        int count = Math.min(Prefetch.MOST_ROWS, batch.rowlessCount() - firstListed);
        long list = Scratch.address();
        for (int i = 0; i < count; i++) {
            Memory.putLong(list + (long) i * Long.BYTES, index.home(batch.key(batch.rowless(firstListed + i))));
        }
        Prefetch.lines(list, count, 0);
        Prefetch.lines(list, count, Memory.LINE);
    }

    /** Lists a resolved batch's keys that have no row, and allocates all that they will need. */
    private void makeRoom(KeyBatch batch, AccessMode mode) {
        if (!batch.incomplete) {
            return;
        }
        KeyIndex.Reservation newKeys = index.new Reservation();
        long newRows = 0;
        long newPending = 0;
        batch.listRowless();
        for (int listed = 0; listed < batch.rowlessCount(); listed++) {
            int unique = batch.rowless(listed);
            int row = getsRow(batch, unique, mode) ? 1 : 0;
            newRows += row;
            if (batch.entries.get(unique) == Entry.NONE) {
                newKeys.add(batch.key(unique));
                newPending += 1 - row;
            }
        }
        long indexBytes = newKeys.bytes();
        long left = requireRoom(newRows, indexBytes + pages.bytesToReserve(newRows));
        pages.reserve(newRows, left / 4);
        if (replacement != null) {
            replacement.expect(newRows, newPending);
        }
        if (indexBytes > 0) {
            version++;
            newKeys.make();
        }
    }

    /** Returns the bytes that would be left under the cap. */
    private long requireRoom(long newRows, long newBytes) {
        if (Math.min(pages.size() + newRows, settings.bounds().mostRows()) > Integer.MAX_VALUE) {
            throw new TableFullException(settings.label() + " cannot hold more than 2147483647 rows: evict some");
        }
        long needed = bytes() + newBytes;
        if (needed > settings.maxBytes()) {
            throw new TableFullException(settings.label() + " would need " + needed + " bytes, but max_bytes is "
                    + settings.maxBytes() + ": evict keys, or raise max_bytes");
        }
        return settings.maxBytes() - needed;
    }

    private boolean getsRow(KeyBatch batch, int unique, AccessMode mode) {
        long entry = batch.entries.get(unique);
        if (isPadding(entry)) {
            return false;
        }
        if (mode != AccessMode.LOOKUP) {
            return mode != AccessMode.RESTORE_PENDING;
        }
        long earlier = entry == Entry.NONE ? 0 : Entry.count(entry);
        return earlier + batch.occurrences(unique) >= settings.accessThreshold();
    }

    /** A new row's address is noted with a minus sign, until {@link #settleNewRows} has seen it. */
    private void insert(KeyBatch batch, int unique, AccessMode mode) {
        long entry = batch.mayRepeat ? index.find(batch.key(unique)) : batch.entries.get(unique);
        if (entry == Entry.NONE) {
            entry = index.insert(batch.key(unique));
            pending++;
        }
        batch.entries.set(unique, entry);
        if (Entry.row(entry) >= 0) {
            batch.rows.set(unique, row(entry));
        } else if (getsRow(batch, unique, mode)) {
            int row = pages.allocate();
            Entry.setRow(entry, row);
            batch.rows.set(unique, -pages.address(row));
            pending--;
            admitted++;
        } else if (!isPadding(entry)) {
            batch.incomplete = true;
        }
    }

    private static boolean isPadding(long entry) {
        return entry != Entry.NONE && Entry.row(entry) == Entry.PADDING;
    }

    private void settleNewRows(KeyBatch batch, long from, long to, boolean fill) {
        for (long listed = from; listed < to; listed++) {
            int unique = batch.rowless(listed);
            long row = -batch.rows.get(unique);
            if (row > 0) {
                batch.rows.set(unique, row);
                if (fill) {
                    initializer.fill(row, batch.key(unique));
                }
            }
        }
    }
}
