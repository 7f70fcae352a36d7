package io.mxbridge.internal.table.rows;

import static io.mxbridge.internal.table.batch.KeyBatch.NO_ROW;

import io.mxbridge.internal.Parallel;
import io.mxbridge.internal.memory.WorkspaceBlock;
import io.mxbridge.internal.table.batch.KeyBatch;
import io.mxbridge.internal.table.index.Arc;
import io.mxbridge.internal.table.index.Entry;
import io.mxbridge.internal.table.index.KeyIndex;
import io.mxbridge.table.TableStats;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;

/**
 * A table's keys and their rows. It joins the {@link KeyIndex} to the {@link RowPages}, and new keys come in through its
 * {@link Admission}. The caller does the locking.
 *
 * <p>A batch remembers the store's version along with its rows, so the update after a lookup searches the index again
 * only if keys have come, gone or moved in between.
 */
public final class RowStore implements AutoCloseable {
    /** Keys for one thread to take at a time. */
    public static final int GRAIN = 512;

    public final TableSettings settings;
    public final KeyIndex index = new KeyIndex();
    public final RowPages pages;
    public final ChangeLog changes = new ChangeLog(index);
    public final Admission admission;

    long admitted;
    long pending;
    long evicted;
    /** The pending keys ever evicted or removed. */
    long forgotten;
    /** Advances whenever a key comes, goes or moves, which outdates what batches have resolved. */
    long version;

    public RowStore(TableSettings settings) {
        this.settings = settings;
        pages = new RowPages(
                settings.layout(), settings.maxBytes(), settings.bounds().mostRows());
        admission = new Admission(this);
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
        admission.close();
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

    /** Runs {@code next} on each few keys while their entries are still in the cache. */
    void resolveThen(KeyBatch batch, Parallel.Body next) {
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
            if (row == NO_ROW && !batch.incomplete && !Entry.isPadding(entry)) {
                batch.incomplete = true;
            }
        }
    }
}
