package io.mxbridge.internal.table.index;

import io.mxbridge.internal.Parallel;
import io.mxbridge.internal.SplitMix64;
import io.mxbridge.internal.memory.LongArray;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.memory.Prefetch;
import io.mxbridge.internal.memory.Scratch;
import java.util.function.IntConsumer;
import java.util.function.LongConsumer;

/**
 * The off-heap hash map from keys to their {@link Entry entries}. The top four bits of a key's hash choose one of 16
 * {@link Segment segments}.
 *
 * <p>Each segment grows on its own, so growth never holds two copies of the whole index, and rehashes a sixteenth of it
 * at a time. A key takes 27 to 40 bytes. Finding it usually costs one cache miss, and a batch's misses are made to
 * overlap.
 */
public final class KeyIndex implements AutoCloseable {
    static final int SEGMENT_BITS = 4;

    private static final int SEGMENTS = 1 << SEGMENT_BITS;
    private static final long SEGMENT_ARC = Arc.RING / SEGMENTS;
    /** Less of the index is not worth waking threads for. */
    private static final long PARALLEL_BYTES = 1 << 20;

    private final Segment[] segments = new Segment[SEGMENTS];

    public KeyIndex() {
        for (int i = 0; i < SEGMENTS; i++) {
            segments[i] = new Segment((double) i / SEGMENTS);
        }
    }

    static long hash(long key) {
        return SplitMix64.of(key);
    }

    public long bytes() {
        long bytes = 0;
        for (Segment segment : segments) {
            bytes += segment.bytes();
        }
        return bytes;
    }

    public long find(long key) {
        long hash = hash(key);
        return segment(hash).find(key, hash);
    }

    /** The bucket at which the search for a key starts. The line after it can be read too. */
    public long home(long key) {
        long hash = hash(key);
        return segment(hash).home(hash);
    }

    /** Finds the keys in {@code [from, to)}, which are few enough for their buckets to stay in the cache. */
    public void find(LongArray keys, LongArray entries, long from, long to) {
        int count = (int) (to - from);
        long buckets = Scratch.address();
        long indices = buckets + (long) count * Long.BYTES;
        for (int i = 0; i < count; i++) {
            Memory.putLong(buckets + (long) i * Long.BYTES, home(keys.get(from + i)));
            Memory.putLong(indices + (long) i * Long.BYTES, from + i);
        }
        while (count > 0) {
            Prefetch.lines(buckets, count, 0);
            count = probe(keys, entries, buckets, indices, count);
        }
    }

    /**
     * Tries one bucket for each of some keys. About one in six must go on to the next. Those stay in the lists, with no
     * branch, so that their next misses overlap too, and their number is returned.
     */
    private int probe(LongArray keys, LongArray entries, long buckets, long indices, int count) {
        long left = 0;
        for (int listed = 0; listed < count; listed++) {
            long bucket = Memory.getLong(buckets + (long) listed * Long.BYTES);
            long i = Memory.getLong(indices + (long) listed * Long.BYTES);
            if (Segment.isEnd(bucket)) {
                entries.set(i, find(keys.get(i)));
                continue;
            }
            long entry = Segment.match(bucket, keys.get(i));
            entries.set(i, entry);
            Memory.putLong(buckets + left, bucket + Memory.LINE);
            Memory.putLong(indices + left, i);
            left += Segment.goesOn(bucket, entry) & Long.BYTES;
        }
        return (int) (left / Long.BYTES);
    }

    /** Adds a key that is absent, and for which a {@link Reservation} has been made. */
    public long insert(long key) {
        long hash = hash(key);
        return segment(hash).insert(key, hash);
    }

    public void remove(long entry) {
        long hash = hash(Entry.key(entry));
        segment(hash).remove(entry, hash);
    }

    /** Takes entries a few at a time. It may overwrite the list, and remove those entries from the index. */
    @FunctionalInterface
    public interface Visitor {
        void visit(long[] entries, int count);
    }

    /** Visits every entry, out of the order of the hashes: keys in that order would pile up in a growing index. */
    public void forEach(LongConsumer action) {
        for (Segment segment : segments) {
            segment.scanScattered((entries, count) -> {
                for (int i = 0; i < count; i++) {
                    action.accept(entries[i]);
                }
            });
        }
    }

    /** Visits the entries of an arc, in an order that depends on the index's history. */
    public void scan(Arc arc, Visitor visitor) {
        for (int segment = 0; segment < SEGMENTS; segment++) {
            scan(segment, arc, visitor);
        }
    }

    /** The same, with each segment on one of several threads. */
    public void scanInParallel(Arc arc, Visitor visitor) {
        forSegments(arc, segment -> scan(segment, arc, visitor));
    }

    /** Shortens the searches that removals have left long. Says whether any entry moved. */
    public boolean closeGaps() {
        boolean moved = false;
        for (Segment segment : segments) {
            moved |= segment.closeGaps();
        }
        return moved;
    }

    /**
     * Gives back memory that the present keys do not need. Every entry may move.
     *
     * @param all or else only that of segments that are mostly empty, since the others are likely to fill again
     */
    public void trim(boolean all) {
        forSegments(Arc.WHOLE, number -> {
            if (all || segments[number].isSparse()) {
                segments[number].trim();
            }
            segments[number].closeGaps();
        });
    }

    /** Trims one segment that is mostly empty, and says whether there was one. */
    public boolean trimSparse() {
        for (Segment segment : segments) {
            if (segment.isSparse()) {
                segment.trim();
                return true;
            }
        }
        return false;
    }

    /** Makes the room that this many keys are sure to need, in an index that is nearly empty. Entries may move. */
    public void expect(long keys) {
        double share = (double) keys / SEGMENTS;
        for (Segment segment : segments) {
            segment.reserve((long) Math.max(0, share - 6 * Math.sqrt(share)));
        }
    }

    @Override
    public void close() {
        for (Segment segment : segments) {
            segment.close();
        }
    }

    private void forSegments(Arc arc, IntConsumer action) {
        long bytes = (long) ((double) bytes() * arc.length() / Arc.RING);
        Parallel.forEach(SEGMENTS, bytes < PARALLEL_BYTES ? SEGMENTS : 1, (from, to) -> {
            for (long turn = from; turn < to; turn++) {
                action.accept((int) turn * 7 % SEGMENTS); // neighbours' fields share a cache line
            }
        });
    }

    /** An arc may pass the ring's end, and so meet a segment on two laps. */
    private void scan(int segment, Arc arc, Visitor visitor) {
        for (long first = segment * SEGMENT_ARC; first < 2 * Arc.RING; first += Arc.RING) {
            long from = Math.max(first, arc.start());
            long to = Math.min(first + SEGMENT_ARC, arc.start() + arc.length());
            if (from < to) {
                segments[segment].scan(from << Integer.SIZE, (to << Integer.SIZE) - 1, visitor);
            }
        }
    }

    private Segment segment(long hash) {
        return segments[segmentNumber(hash)];
    }

    private static int segmentNumber(long hash) {
        return (int) (hash >>> (Long.SIZE - SEGMENT_BITS));
    }

    /** Keys that are about to be inserted. Their cost is known before anything changes. */
    public final class Reservation {
        private final int[] newKeys = new int[SEGMENTS];

        public void add(long key) {
            newKeys[segmentNumber(hash(key))]++;
        }

        /** Counts on a key being removed before the others are inserted. */
        public void drop(long key) {
            newKeys[segmentNumber(hash(key))]--;
        }

        /** The whole index's bytes afterwards, if it is trimmed. */
        public long leastBytes() {
            long bytes = 0;
            for (int i = 0; i < SEGMENTS; i++) {
                bytes += segments[i].leastBytes(newKeys[i]);
            }
            return bytes;
        }

        public long bytes() {
            long bytes = 0;
            for (int i = 0; i < SEGMENTS; i++) {
                bytes += segments[i].bytesToReserve(newKeys[i]);
            }
            return bytes;
        }

        /** Makes the room. If that takes any {@link #bytes}, entries move. */
        public void make() {
            for (int i = 0; i < SEGMENTS; i++) {
                segments[i].reserve(newKeys[i]);
            }
        }
    }
}
