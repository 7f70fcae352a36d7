package io.mxbridge.internal.table.rows;

import io.mxbridge.internal.SplitMix64;
import io.mxbridge.internal.memory.Shortlist;
import io.mxbridge.internal.table.batch.KeyBatch;
import io.mxbridge.internal.table.index.Arc;
import io.mxbridge.internal.table.index.Entry;

/**
 * Keeps a table within its {@link Bounds}, a little at each step.
 *
 * <p>A hand goes round the ring of hashes, as in CLOCK. For each key that must go it passes {@value #SAMPLE}, and the
 * stalest of those go. Staleness is a key's age divided by its count, as in hyperbolic caching, but counts stop
 * mattering at {@value #TRUSTED_COUNT}. So a key that was once hot outlives a rare one only that many times over.
 *
 * <p>The hand's place follows from the number of keys evicted so far, and the arc that is searched for idle keys from
 * the step. The victims thus depend on keys, counts and ages, and not on where anything lies in memory. Rows and pending
 * keys each have their own limit and hand.
 */
final class Replacement implements AutoCloseable {
    private static final int SAMPLE = 16;
    private static final int LEAST_SAMPLE = 1024;
    private static final int TRUSTED_COUNT = 8;
    /** The ring is searched for idle keys this many times in {@code idle_steps}. */
    private static final int IDLE_LAPS = 8;

    private final RowStore store;
    private final Bounds bounds;
    private final Shortlist victims = new Shortlist();
    private final Pool rows;
    private final Pool pending;
    /** Searching an arc twice in a step finds nothing more, so checkpoints need not hold this. */
    private long sweptInStep;

    Replacement(RowStore store) {
        this.store = store;
        bounds = store.settings.bounds();
        rows = new Pool(true, bounds.mostRows());
        pending = new Pool(false, bounds.mostPending());
    }

    /** Notes what the next batch will add, and allocates what it takes to make room for that. */
    void expect(long newRows, long newPending) {
        rows.arriving = newRows;
        pending.arriving = newPending;
        victims.reserve(Math.max(0, Math.max(rows.excess(), pending.excess())));
    }

    /** Evicts for a resolved batch whose rows have been noted as used in {@code step}. Other entries may move. */
    void evictFor(KeyBatch batch, long step) {
        boolean sweeps = bounds.idleSteps().isPresent() && sweptInStep != step;
        if (sweeps || rows.excess() > 0 || pending.excess() > 0) {
            pin(batch, true);
            if (sweeps) {
                long steps = bounds.idleSteps().getAsLong();
                new Eviction(store, step - 1).idleFor(steps, Arc.ofParts(step, 1, Math.max(1, steps / IDLE_LAPS)));
                sweptInStep = step;
            }
            rows.shed(step);
            pending.shed(step);
            pin(batch, false);
            if (store.index.closeGaps()) { // the gaps may be those of an earlier call, with no key evicted in this one
                store.outdate();
            }
        }
    }

    @Override
    public void close() {
        victims.close();
    }

    private static void pin(KeyBatch batch, boolean pinned) {
        for (int unique = 0; unique < batch.uniques(); unique++) {
            long entry = batch.entries.get(unique);
            if (entry != Entry.NONE) {
                Entry.pin(entry, pinned);
            }
        }
    }

    /** The keys that have rows, or else those that are pending. */
    private final class Pool {
        private final boolean admitted;
        private final long limit;
        private long arriving;
        /** A step by which all of these keys have been used. It only spares a search. */
        private long allUsedInStep;

        Pool(boolean admitted, long limit) {
            this.admitted = admitted;
            this.limit = limit;
        }

        long excess() {
            return (admitted ? store.pages.size() : store.pending) + arriving - limit;
        }

        /** Keys that were used in this step may be waiting for their update, so they go only when no other is left. */
        void shed(long step) {
            if (excess() > 0 && allUsedInStep != step) {
                evictStalest(step, 1);
            }
            if (excess() > 0) {
                allUsedInStep = step;
                halveCounts(Arc.ofParts(evicted(), excess(), limit));
                evictStalest(step, 0);
            }
        }

        private long evicted() {
            return admitted ? store.evicted : store.forgotten;
        }

        private void evictStalest(long step, int leastAge) {
            long wanted = excess();
            long sample = Math.max(LEAST_SAMPLE, SAMPLE * wanted);
            Arc arc = Arc.ofParts(evicted() % limit * SAMPLE, sample, limit);
            while (listStalest(arc, wanted, step, leastAge) < wanted && !arc.isWhole()) {
                arc = arc.doubled();
            }
            for (long place = victims.cut() - 1; place >= 0; place--) {
                store.remove(store.index.find(victims.key(place)));
            }
        }

        private long listStalest(Arc arc, long wanted, long step, int leastAge) {
            long lottery = SplitMix64.of(evicted()); // breaks ties, in no key's favour for long
            victims.start(wanted);
            store.index.scan(arc, (entries, count) -> {
                for (int i = 0; i < count; i++) {
                    long entry = entries[i];
                    long age = Entry.age(entry, step - 1);
                    float staleness = (age + 0.5f) / Math.max(1, Math.min(TRUSTED_COUNT, Entry.count(entry)));
                    long key = Entry.key(entry);
                    long rank = (long) Float.floatToRawIntBits(staleness) << Integer.SIZE
                            | SplitMix64.of(key + lottery) >>> Integer.SIZE;
                    if (rank >= victims.bar() && age >= leastAge && mayEvict(entry)) {
                        victims.offer(rank, key);
                    }
                }
            });
            return victims.cut();
        }

        /** While no step is taken, keys cannot age. Their counts fade instead, each time the table turns over. */
        private void halveCounts(Arc arc) {
            store.index.scan(arc, (entries, count) -> {
                for (int i = 0; i < count; i++) {
                    if (mayEvict(entries[i]) && Entry.count(entries[i]) > 0) {
                        store.changes.mark(entries[i]);
                        Entry.setCount(entries[i], Math.min(TRUSTED_COUNT, Entry.count(entries[i])) / 2);
                    }
                }
            });
        }

        private boolean mayEvict(long entry) {
            return Entry.pinned(entry) == 0 && (admitted ? Entry.row(entry) >= 0 : Entry.row(entry) == Entry.PENDING);
        }
    }
}
