package io.mxbridge.internal.table;

import io.mxbridge.internal.memory.LongArray;
import io.mxbridge.internal.table.index.Entry;
import io.mxbridge.internal.table.index.KeyIndex;
import io.mxbridge.internal.table.rows.KeyList;
import io.mxbridge.table.TableStats;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.ObjIntConsumer;

/** How a table differs from its {@link Baseline}, on its way into a delta. It lasts as long as its {@link Snapshot}. */
public final class Difference {
    private static final int KEYS_AT_ONCE = 1 << 15;

    private final Snapshot snapshot;
    private final KeyIndex index;
    private final Consumer<LongConsumer> changed;
    private final Optional<KeyList> removed;
    private final DeltaSummary summary;

    Difference(TableEngine table, Snapshot snapshot) {
        this.snapshot = snapshot;
        index = table.store.index;
        if (table.isTracked()) {
            table.store.changes.settle();
            changed = table.store.changes::forEachChanged;
            removed = table.store.changes.removed();
        } else {
            changed = index::forEach;
            removed = Optional.empty();
        }
        Census census = new Census(0, 0);
        changed.accept(entry -> census.add(entry, 1));
        TableStats all = snapshot.stats();
        long listed = removed.map(KeyList::size).orElse(all.rows() + all.pending() - census.rows - census.pending);
        summary = new DeltaSummary(
                table.baseline.id(), table.baseline.step(), census.rows, census.pending, listed, removed.isEmpty());
    }

    /** Takes keys a few at a time. */
    @FunctionalInterface
    public interface KeySink {
        void accept(long keys, int count);
    }

    public DeltaSummary summary() {
        return summary;
    }

    /** As {@link Snapshot#scan}, for the keys that are new or changed. */
    public void scan(boolean admitted, ObjIntConsumer<Chunk> sink) {
        long total = admitted ? summary.rows() : summary.pending();
        if (total > 0) {
            snapshot.scan(changed, admitted, total, sink);
        }
    }

    /** Passes on the keys that were removed, or else those that were kept. */
    public void scanListed(KeySink sink) {
        if (removed.isPresent()) {
            for (long first = 0; first < summary.listed(); first += KEYS_AT_ONCE) {
                int count = (int) Math.min(KEYS_AT_ONCE, summary.listed() - first);
                sink.accept(removed.get().address() + first * Long.BYTES, count);
            }
        } else if (summary.listed() > 0) {
            scanKept(sink);
        }
    }

    private void scanKept(KeySink sink) {
        try (LongArray keys = new LongArray()) {
            keys.reserve(KEYS_AT_ONCE);
            int[] size = {0};
            index.forEach(entry -> {
                if (!Entry.isChanged(entry) && Entry.row(entry) != Entry.PADDING) {
                    keys.set(size[0]++, Entry.key(entry));
                }
                if (size[0] == KEYS_AT_ONCE) {
                    sink.accept(keys.address(), KEYS_AT_ONCE);
                    size[0] = 0;
                }
            });
            sink.accept(keys.address(), size[0]);
        }
    }
}
