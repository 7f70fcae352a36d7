package io.mxbridge.internal.table;

import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Tables that are being saved together. They are held still until {@link #release}, and other saves of them wait until
 * this one closes.
 *
 * <p>A save that fails while it writes has changed nothing here. Training goes on while the file is synced, so the
 * tracking starts afresh before it is known that the file is safe. Until {@link #commit} says so, the tables still follow
 * their former save, with their changes unknown.
 */
public final class SaveTurn implements AutoCloseable {
    private final List<TableEngine> tables;
    private final Map<TableEngine, Snapshot> snapshots = new LinkedHashMap<>();
    private final Map<TableEngine, Baseline> next = new HashMap<>();

    public SaveTurn(Collection<TableEngine> saved) {
        tables = saved.stream().distinct().sorted(Snapshot.ORDER).toList();
        try {
            tables.forEach(table -> snapshots.put(table, new Snapshot(table)));
        } catch (RuntimeException | Error e) {
            release();
            throw e;
        }
        tables.forEach(table -> table.lock.saves.lock());
    }

    public Snapshot snapshot(TableEngine table) {
        return snapshots.get(table);
    }

    /** The id of a table's last save, if it is still just as it was then. */
    public Optional<String> unchangedId(TableEngine table) {
        return table.isUnchanged() ? Optional.of(table.baseline.id()) : Optional.empty();
    }

    /**
     * What a delta is to hold of each table.
     *
     * @throws IllegalStateException if there is no file for it to follow
     */
    public Map<TableEngine, Difference> differences() {
        if (isNested()) {
            throw new IllegalStateException("this thread is in the middle of a save, so no delta can follow that yet:"
                    + " in a signal handler, set a flag or save in full");
        }
        Map<TableEngine, Difference> differences = new HashMap<>();
        for (TableEngine table : tables) {
            if (table.baseline == null) {
                throw new IllegalStateException(table.settings().label()
                        + " has not been saved or loaded, so a delta has nothing to follow: save in full first");
            }
            if (table.baseline.base() != tables.get(0).baseline.base()) {
                throw new IllegalStateException("the tables were last saved or loaded apart, so no one file could be"
                        + " the base of their delta: save them together first");
            }
            differences.put(table, new Difference(table, snapshot(table)));
        }
        return differences;
    }

    /** Tracks changes from here, for deltas that will follow the file that gives the tables these ids. */
    public void cut(Map<TableEngine, String> ids, boolean isDelta) {
        if (isNested() || !isDelta && isAnotherCopy()) {
            return;
        }
        Object base = new Object();
        for (TableEngine table : tables) {
            Baseline former = table.baseline;
            table.baseline = former == null ? null : former.untracked();
            table.store.changes.begin(table.store.stats(), table.step + 1);
            next.put(
                    table,
                    new Baseline(ids.get(table), table.step, isDelta ? former.base() : base, table.store.changes));
        }
    }

    /** Lets training go on. */
    public void release() {
        snapshots.values().forEach(Snapshot::close);
        snapshots.clear();
    }

    /** The file is in its place. */
    public void commit() {
        next.forEach((table, baseline) -> table.baseline = baseline);
    }

    @Override
    public void close() {
        release();
        tables.forEach(table -> table.lock.saves.unlock());
    }

    /** A signal handler can save in the middle of a save. The chain then goes on from the outer one, which ends last. */
    private boolean isNested() {
        return tables.stream().anyMatch(table -> table.lock.saves.getHoldCount() > 1);
    }

    /** Whether the file only repeats what one chain holds already, so that deltas may follow either. */
    private boolean isAnotherCopy() {
        return tables.stream()
                .allMatch(table -> table.isUnchanged()
                        && table.baseline.base() == tables.get(0).baseline.base());
    }
}
