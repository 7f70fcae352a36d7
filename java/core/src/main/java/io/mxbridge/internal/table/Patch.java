package io.mxbridge.internal.table;

import io.mxbridge.internal.table.index.Entry;
import io.mxbridge.internal.table.index.KeyIndex;
import io.mxbridge.internal.table.rows.KeyList;
import io.mxbridge.internal.table.rows.RowStore;
import io.mxbridge.internal.table.rows.TableSettings;
import io.mxbridge.table.TableFullException;
import io.mxbridge.table.TableStats;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.function.LongConsumer;
import java.util.stream.Stream;

/**
 * One table's share of a delta, read into memory, on its way into the table.
 *
 * <p>Its new and changed keys wait in a table of their own, whose {@link Restore} has checked them. So the file is not
 * read once the change has begun, and all that could refuse the delta, in any table, comes before that.
 */
public final class Patch implements AutoCloseable {
    /** The index is tidied each time that this share of its keys has come or gone, since that takes a pass over it. */
    private static final int KEYS_PER_TIDYING = 8;

    private final TableEngine table;
    private final Outcome outcome;
    private final DeltaSummary summary;
    private final TableEngine changed;
    private final KeyList listed;
    private KeyList doomed = new KeyList(0);

    /** The table's id and totals after the delta. */
    public record Outcome(String id, TableStats stats, long forgotten) {}

    /** Takes over {@code changed}, which has the delta's settings and step, and {@code listed}. */
    public Patch(TableEngine table, Outcome outcome, DeltaSummary summary, TableEngine changed, KeyList listed) {
        this.table = table;
        this.outcome = outcome;
        this.summary = summary;
        this.changed = changed;
        this.listed = listed;
    }

    /**
     * Changes distinct tables all at one moment, or changes none.
     *
     * @throws IllegalArgumentException if a patch does not follow its table, or does not add up
     * @throws TableFullException if one does not fit
     */
    public static void applyAll(Collection<Patch> patches) {
        List<TableEngine> tables = patches.stream()
                .map(patch -> patch.table)
                .sorted(Snapshot.ORDER)
                .toList();
        tables.forEach(TableEngine::requireNotSaving);
        Lock[] locks = Stream.of(
                        tables.stream().map(table -> table.lock.changeTurn()),
                        tables.stream().map(table -> table.lock.saves),
                        tables.stream().map(table -> table.lock.writeRows()))
                .<Lock>flatMap(each -> each)
                .toArray(Lock[]::new);
        TableLock.lockAll(locks);
        try {
            patches.forEach(Patch::requireFollows);
            patches.forEach(Patch::reserve);
            patches.forEach(Patch::commit);
        } finally {
            TableLock.unlockAll(locks);
        }
    }

    @Override
    public void close() {
        changed.close();
        listed.close();
        doomed.close();
    }

    private void requireFollows() {
        table.requireOpen();
        TableSettings own = table.settings();
        if (table.baseline == null) {
            throw new IllegalArgumentException(own.label() + " has not been saved or loaded: load the delta's base");
        }
        summary.requireFollows(outcome.id(), own.label(), table.baseline.id(), table.baseline.step());
        if (!table.isUnchanged()) {
            throw new IllegalArgumentException(own.label() + " has changed since it was saved or loaded, if only by a"
                    + " training lookup: load it again, and look keys up with is_train=False");
        }
        TableSettings stored = changed.settings();
        if (stored.dim() != own.dim()
                || stored.optimizer().getClass() != own.optimizer().getClass()
                || !stored.bounds().equals(own.bounds())
                || !Arrays.equals(stored.paddingKeys(), own.paddingKeys())) {
            throw new IllegalArgumentException("its settings are not those of " + own.label());
        }
    }

    /** Lists the keys that will go, checks that the totals come out right, and allocates all that the rest need. */
    private void reserve() {
        RowStore store = table.store;
        Census after = new Census(store.stats().rows(), store.stats().pending());
        KeyIndex.Reservation room = store.index.new Reservation();
        listed.forEachIn(store.index, entry -> Entry.pin(entry, true));
        try {
            countDepartures(after, room);
            changed.store.index.forEach(entry -> countArrival(entry, after, room));
        } finally {
            listed.forEachIn(store.index, entry -> Entry.pin(entry, false));
        }
        if (after.rows != outcome.stats().rows()
                || after.pending != outcome.stats().pending()) {
            throw new IllegalArgumentException("it would leave " + after.rows + " rows and " + after.pending
                    + " pending keys, which is not what its metadata says");
        }
        long newRows = after.rows - store.pages.size();
        long needed = room.leastBytes() + store.pages.bytes() + store.pages.bytesToReserve(newRows);
        if (needed > table.settings().maxBytes()) {
            throw new TableFullException(table.settings().label() + " would need " + needed + " bytes for the delta,"
                    + " but max_bytes is " + table.settings().maxBytes() + ": load it with a higher one");
        }
        store.pages.reserve(newRows, 0);
        store.outdate();
        room.make();
    }

    private void countDepartures(Census after, KeyIndex.Reservation room) {
        doomed = new KeyList(summary.listsKept() ? after.rows + after.pending : listed.size());
        LongConsumer depart = entry -> {
            if (goes(entry)) {
                doomed.add(Entry.key(entry));
                room.drop(Entry.key(entry));
                after.add(entry, -1);
            }
        };
        if (summary.listsKept()) {
            table.store.index.forEach(depart);
        } else {
            listed.sortDistinct();
            listed.forEachIn(table.store.index, depart);
        }
    }

    private void countArrival(long entry, Census after, KeyIndex.Reservation room) {
        long former = table.store.index.find(Entry.key(entry));
        if (former == Entry.NONE || goes(former)) {
            room.add(Entry.key(entry));
        } else if (Entry.row(former) >= 0 && Entry.row(entry) < 0) {
            throw new IllegalArgumentException("key " + Entry.key(entry) + " would lose its row with no removal");
        } else {
            after.add(former, -1);
        }
        after.add(entry, 1);
    }

    /** While the listed keys are pinned. */
    private boolean goes(long entry) {
        return Entry.row(entry) != Entry.PADDING && Entry.pinned(entry) == (summary.listsKept() ? 0 : 1);
    }

    private void commit() {
        RowStore store = table.store;
        long period = (outcome.stats().rows() + outcome.stats().pending()) / KEYS_PER_TIDYING + 1;
        long periodsBefore = store.version() / period;
        store.changes.close();
        doomed.forEachIn(store.index, store::remove);
        if (store.stats().bytes() > table.settings().maxBytes()) {
            store.trim();
        }
        table.step = changed.step;
        try (Snapshot source = new Snapshot(changed)) {
            source.scan(true, (chunk, size) -> Restore.write(table, chunk, size));
            source.scan(false, (chunk, size) -> Restore.write(table, chunk, size));
        }
        store.restoreTotals(outcome.stats(), outcome.forgotten());
        table.settings().optimizer().takeRateOf(changed.settings().optimizer());
        store.changes.begin(store.stats(), table.step + 1);
        table.baseline = new Baseline(outcome.id(), table.step, table.baseline.base(), store.changes);
        if (store.version() / period != periodsBefore) {
            store.trim();
        }
    }
}
