package io.mxbridge.internal.table.rows;

import static io.mxbridge.internal.table.batch.KeyBatch.NO_ROW;
import static io.mxbridge.internal.table.rows.RowStore.GRAIN;

import io.mxbridge.internal.Parallel;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.memory.Prefetch;
import io.mxbridge.internal.memory.Scratch;
import io.mxbridge.internal.table.batch.KeyBatch;
import io.mxbridge.internal.table.index.Entry;
import io.mxbridge.internal.table.index.KeyIndex;
import io.mxbridge.table.TableFullException;
import io.mxbridge.table.TableStats;
import java.util.stream.LongStream;

/**
 * Counts a batch's keys in a {@link RowStore}, and gives rows to those that are due, within its bounds and its cap on
 * memory. {@link #reserve} allocates all that {@link #commit} will need, so a refusal changes nothing.
 */
public final class Admission implements AutoCloseable {
    private final RowStore store;
    private final TableSettings settings;
    private final KeyIndex index;
    private final RowPages pages;
    private final ChangeLog changes;
    private final RowInitializer initializer;
    /** Null for a table with no bounds. */
    private final Replacement replacement;

    /** Whether the latest reservation has counted and aged its keys already. */
    private boolean noted;

    Admission(RowStore store) {
        this.store = store;
        settings = store.settings;
        index = store.index;
        pages = store.pages;
        changes = store.changes;
        initializer = new RowInitializer(settings);
        replacement = settings.bounds().any() ? new Replacement(store) : null;
    }

    /** Whether a bound or a cap may refuse a batch. */
    public boolean mayRefuse(KeyBatch batch) {
        return replacement != null
                || settings.maxBytes() != TableSettings.NO_CAP
                || batch.uniques() > Integer.MAX_VALUE - pages.size();
    }

    /**
     * Allocates all that {@link #commit} will need for a batch. No key or row changes.
     *
     * @param certain whether no table of the call {@link #mayRefuse}. The keys are then counted and aged as they are
     *     found, which spares a second pass over the index
     * @throws TableFullException if the batch does not fit
     */
    public void reserve(KeyBatch batch, AccessMode mode, long step, boolean certain) {
        if (mode == AccessMode.LOOKUP) {
            batch.link();
        }
        noted = certain;
        if (certain) {
            resolveAndNote(batch, mode, step);
        } else if (replacement != null) {
            requireWithinMaxRows(batch);
            replacement.expect(0, 0);
            store.version += settings.bounds().idleSteps().isPresent() && index.trimSparse() ? 1 : 0;
        }
        if (mode != AccessMode.UPDATE_ADMITTED) {
            store.resolve(batch);
            makeRoom(batch, mode);
        }
    }

    /**
     * Notes a batch's keys as used in a step, evicts what the bounds call for, and admits the keys that are due. It cannot
     * fail, provided that nothing has changed the store since {@link #reserve} was given the same arguments.
     */
    public void commit(KeyBatch batch, AccessMode mode, long step) {
        if (!noted) {
            resolveAndNote(batch, mode, step);
        }
        if (replacement != null) {
            replacement.evictFor(batch, step);
            store.resolve(batch);
        }
        admit(batch, mode, step);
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
        store.resolve(batch);
        makeRoom(batch, mode);
        admit(batch, mode, 0);
    }

    @Override
    public void close() {
        if (replacement != null) {
            replacement.close();
        }
    }

    private void admit(KeyBatch batch, AccessMode mode, long step) {
        if (mode != AccessMode.UPDATE_ADMITTED && batch.incomplete) {
            enterRowless(batch, mode, step);
        }
        batch.usedInStep = step;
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
                || batch.version != store.version
                || batch.usedInStep != step
                || changes.beganIn(step)) {
            store.resolveThen(batch, (from, to) -> {
                noteRows(batch, from, to, mode, step);
                changes.markAll(batch, from, to);
            });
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
        store.resolve(batch);
        long rowsBefore = store.admitted;
        long pendingBefore = store.pending;
        batch.incomplete = false;
        for (int listed = 0; listed < batch.rowlessCount(); listed++) {
            if (listed % Prefetch.MOST_ROWS == 0) {
                prefetchBuckets(batch, listed);
            }
            insert(batch, batch.rowless(listed), mode);
            note(batch, batch.rowless(listed), mode, step);
            changes.mark(batch.entries.get(batch.rowless(listed)));
        }
        if (store.admitted != rowsBefore || store.pending != pendingBefore) {
            batch.version = ++store.version;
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
            store.version++;
            newKeys.make();
        }
    }

    /** Returns the bytes that would be left under the cap. */
    private long requireRoom(long newRows, long newBytes) {
        if (Math.min(pages.size() + newRows, settings.bounds().mostRows()) > Integer.MAX_VALUE) {
            throw new TableFullException(settings.label() + " cannot hold more than 2147483647 rows: evict some");
        }
        long needed = store.bytes() + newBytes;
        if (needed > settings.maxBytes()) {
            throw new TableFullException(settings.label() + " would need " + needed + " bytes, but max_bytes is "
                    + settings.maxBytes() + ": evict keys, or raise max_bytes");
        }
        return settings.maxBytes() - needed;
    }

    private boolean getsRow(KeyBatch batch, int unique, AccessMode mode) {
        long entry = batch.entries.get(unique);
        if (Entry.isPadding(entry)) {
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
            store.pending++;
        }
        batch.entries.set(unique, entry);
        if (Entry.row(entry) >= 0) {
            batch.rows.set(unique, store.row(entry));
        } else if (getsRow(batch, unique, mode)) {
            int row = pages.allocate();
            Entry.setRow(entry, row);
            batch.rows.set(unique, -pages.address(row));
            store.pending--;
            store.admitted++;
        } else if (!Entry.isPadding(entry)) {
            batch.incomplete = true;
        }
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
