package io.mxbridge.internal.table.rows;

import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.memory.Scratch;
import io.mxbridge.internal.table.batch.KeyBatch;
import io.mxbridge.internal.table.index.Arc;
import io.mxbridge.internal.table.index.Entry;
import io.mxbridge.internal.table.index.KeyIndex;
import io.mxbridge.table.TableStats;
import java.util.Optional;
import java.util.function.LongConsumer;

/**
 * Which keys have changed or gone since a table was last saved or loaded. Before that, it does nothing.
 *
 * <p>A changed key has a flag in its {@link Entry}, on the cache line that a step has just written. So that a delta need
 * not search the index for flags, a key is also listed when it gets its flag, and a key that goes is listed too. Each list
 * holds a fixed share of the keys that were saved, 1.25 bytes a key together, and is dropped when it overflows. So much
 * has changed by then that a pass over the index costs a constant for each change: it finds the flagged keys, and a delta
 * names the unflagged ones as kept, in place of those that went.
 */
public final class ChangeLog implements AutoCloseable {
    private static final int KEYS_PER_CHANGED = 32;
    private static final int KEYS_PER_REMOVED = 8;
    private static final int LEAST_LIMIT = 256;

    private final KeyIndex index;
    /** Null while nothing is tracked. */
    private KeyList changed;

    private KeyList removed;
    private long firstStep;

    ChangeLog(KeyIndex index) {
        this.index = index;
    }

    /** Takes every key as saved, and tracks from the given step on. Reads may run meanwhile. */
    public void begin(TableStats stats, long step) {
        if (changed != null) {
            clearFlags();
        }
        close();
        long keys = stats.rows() + stats.pending();
        changed = new KeyList(Math.max(LEAST_LIMIT, keys / KEYS_PER_CHANGED));
        removed = new KeyList(Math.max(LEAST_LIMIT, keys / KEYS_PER_REMOVED));
        firstStep = step;
    }

    /** Takes over from the log of a table that has trained on from this one's state, and so has changed no less. */
    public void inherit(ChangeLog later) {
        index.forEach(entry -> {
            long other = later.index.find(Entry.key(entry));
            if (other == Entry.NONE || Entry.isChanged(other)) {
                mark(entry);
            }
        });
        later.removed().ifPresentOrElse(keys -> removed.addAll(keys.address(), keys.size()), removed::overflow);
    }

    /** Whether no key has changed or gone. */
    public boolean isEmpty() {
        return changed.size() == 0 && removed.size() == 0;
    }

    /** Sorts the lists, so that what follows gives each key once, and in an order that no thread has decided. */
    public void settle() {
        changed.sortDistinct();
        removed.sortDistinct();
    }

    public void forEachChanged(LongConsumer action) {
        if (changed.overflowed()) {
            index.forEach(entry -> {
                if (Entry.isChanged(entry)) {
                    action.accept(entry);
                }
            });
        } else {
            changed.forEachIn(index, action);
        }
    }

    /** The keys that went, some of which may be back. Empty if they were too many to list. */
    public Optional<KeyList> removed() {
        return removed.overflowed() ? Optional.empty() : Optional.of(removed);
    }

    /** Stops tracking. It may begin again only if no key had changed, since flags stay. */
    @Override
    public void close() {
        if (changed != null) {
            changed.close();
            removed.close();
            changed = removed = null;
            firstStep = 0;
        }
    }

    boolean beganIn(long step) {
        return step == firstStep;
    }

    /** Marks the keys that have rows among a few of a batch's. Threads may do so side by side. */
    void markAll(KeyBatch batch, long from, long to) {
        if (changed == null) {
            return;
        }
        long fresh = Scratch.address();
        long end = fresh;
        for (long unique = from; unique < to; unique++) {
            if (batch.rows.get(unique) != KeyBatch.NO_ROW) {
                Memory.putLong(end, batch.key(unique));
                end += (long) Entry.markChanged(batch.entries.get(unique)) * Long.BYTES;
            }
        }
        if (end > fresh && !changed.overflowed()) {
            synchronized (this) {
                if (changed.reserveOrOverflow()) {
                    changed.addAll(fresh, (end - fresh) / Long.BYTES);
                }
            }
        }
    }

    void mark(long entry) {
        if (changed != null && Entry.row(entry) != Entry.PADDING && Entry.markChanged(entry) == 1) {
            list(changed, Entry.key(entry));
        }
    }

    void removing(long entry) {
        if (removed != null && Entry.row(entry) != Entry.PADDING) {
            list(removed, Entry.key(entry));
        }
    }

    /** The same for several. Threads may do so side by side. */
    void removing(long[] entries, int count) {
        if (removed != null && count > 0 && !removed.overflowed()) {
            synchronized (this) {
                for (int i = 0; i < count; i++) {
                    removing(entries[i]);
                }
            }
        }
    }

    private static void list(KeyList list, long key) {
        if (list.reserveOrOverflow()) {
            list.add(key);
        }
    }

    private void clearFlags() {
        if (changed.overflowed()) {
            index.scanInParallel(Arc.WHOLE, (entries, count) -> {
                for (int i = 0; i < count; i++) {
                    Entry.markSaved(entries[i]);
                }
            });
        } else {
            changed.forEachIn(index, Entry::markSaved);
        }
    }
}
