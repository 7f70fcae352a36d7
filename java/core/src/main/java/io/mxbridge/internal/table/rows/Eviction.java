package io.mxbridge.internal.table.rows;

import io.mxbridge.internal.memory.Shortlist;
import io.mxbridge.internal.table.index.Arc;
import io.mxbridge.internal.table.index.Entry;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Forgets keys on request, in one or two passes over the index. The tests on an entry are arithmetic that gives 0 or 1,
 * since a branch on them could not be predicted.
 */
public final class Eviction {
    /** How far the sample may mislead, in standard deviations, before the search for a cut starts again. */
    private static final int MARGIN = 4;

    /** Its rank is 2^63, one more than any row can have. */
    private static final Cut ABOVE_ALL = new Cut(Long.MIN_VALUE, Long.MAX_VALUE);

    private static final Cut BELOW_ALL = new Cut(0, Long.MAX_VALUE);

    private final RowStore store;
    private final long step;

    public Eviction(RowStore store, long step) {
        this.store = store;
        this.step = step;
    }

    /** Forgets the keys, admitted or not, that have gone unused for at least this many steps. */
    public void idleFor(long steps) {
        idleFor(steps, Arc.WHOLE);
    }

    /** The same on one arc. Pinned keys stay. */
    void idleFor(long steps, Arc arc) {
        store.removeAll(arc, (entries, count) -> {
            int doomed = 0;
            for (int i = 0; i < count; i++) {
                long entry = entries[i];
                entries[doomed] = entry;
                doomed += (int) ((steps - Entry.age(entry, step)) >>> 63) & ~Entry.pinned(entry);
            }
            return doomed;
        });
    }

    /** Keeps the rows seen most often, then most lately, then those of the smaller keys. Pending counts all go. */
    public void allBut(long rows) {
        Cut last = rows == 0 ? ABOVE_ALL : rows >= store.pages.size() ? BELOW_ALL : lastKept(rows);
        store.removeAll(Arc.WHOLE, (entries, count) -> {
            int doomed = 0;
            for (int i = 0; i < count; i++) {
                long entry = entries[i];
                entries[doomed] = entry;
                doomed += last.isAbove(rank(entry), Entry.key(entry));
            }
            return doomed;
        });
    }

    /** A place in the order of rows. */
    private record Cut(long rank, long key) {
        /** 1 if the cut comes before an entry, and otherwise 0. */
        int isAbove(long otherRank, long otherKey) {
            long smallerKey = ((key >> 1) - (otherKey >> 1) - (~key & otherKey & 1)) >>> 63;
            return (int) ((otherRank - rank - smallerKey | otherRank) >>> 63);
        }
    }

    /** Floyd and Rivest's selection: a sample gives two cuts close around the true one, and one pass finds it there. */
    private Cut lastKept(long rows) {
        long size = store.pages.size();
        long expected = (long) Math.pow(size, 2.0 / 3);
        try (Shortlist list = new Shortlist()) {
            list.start(2 * expected);
            long sampled = rankBetween(ABOVE_ALL, BELOW_ALL, Arc.ofParts(0, expected, size), list);
            long place = sampled * rows / size;
            long margin = (long) (MARGIN * Math.sqrt(sampled) / 2) + 1;
            long listed = list.sort();
            Cut upper = place < margin ? ABOVE_ALL : cutAt(list, Math.min(place - margin, listed - 1));
            Cut lower = place + margin >= listed ? BELOW_ALL : cutAt(list, place + margin);
            Cut last = select(rows, upper, lower, Math.min(rows, 3 * margin * size / expected), list);
            // A sample is that bad a few times in 100,000.
            return last != null ? last : select(rows, ABOVE_ALL, BELOW_ALL, rows, list);
        }
    }

    /** The row at a place in the order, or null unless it is among the first {@code room} between two cuts. */
    private Cut select(long place, Cut upper, Cut lower, long room, Shortlist list) {
        list.start(room);
        long left = place - (store.pages.size() - rankBetween(upper, lower, Arc.WHOLE, list));
        if (left < 1 || left > list.cut()) {
            return null;
        }
        list.shorten(left);
        return cutAt(list, left - 1);
    }

    /** Offers an arc's rows below {@code upper} and down to {@code lower}, and counts all those below {@code upper}. */
    private long rankBetween(Cut upper, Cut lower, Arc arc, Shortlist list) {
        AtomicLong total = new AtomicLong();
        store.index.scanInParallel(arc, (entries, count) -> {
            int below = 0;
            int between = 0;
            for (int i = 0; i < count; i++) {
                long entry = entries[i];
                long rank = rank(entry);
                long key = Entry.key(entry);
                int isBelow = upper.isAbove(rank, key) & (int) (~rank >>> 63);
                below += isBelow;
                entries[between] = entry;
                between += isBelow & ~lower.isAbove(rank, key);
            }
            total.addAndGet(below);
            synchronized (list) {
                for (int i = 0; i < between; i++) {
                    list.offer(rank(entries[i]), Entry.key(entries[i]));
                }
            }
        });
        return total.get();
    }

    private static Cut cutAt(Shortlist list, long place) {
        return new Cut(list.rank(place), list.key(place));
    }

    /** Higher for a row that is more worth keeping, and −1 for a key that has none. */
    private long rank(long entry) {
        long use = (long) Entry.count(entry) << Integer.SIZE | Entry.age(entry, step) ^ 0xFFFF_FFFFL;
        return use | Entry.row(entry) >> 31;
    }
}
