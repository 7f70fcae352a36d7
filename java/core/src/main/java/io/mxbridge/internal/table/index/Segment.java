package io.mxbridge.internal.table.index;

import io.mxbridge.internal.memory.Block;
import io.mxbridge.internal.memory.Memory;

/**
 * One part of the key index: a hash table that is an array of {@link Entry buckets}, with linear probing.
 *
 * <p>A bucket's control word has a bit for each place that is taken, so no key is reserved to mean "empty", and one for each
 * that is pinned. The rest counts the keys that found the bucket full and went on. A search stops where that count is 0, so
 * removal needs no tombstones. When 80% of the places are taken, the segment grows by half and rehashes every key,
 * which is constant time for each insertion on average. Buckets are in the order of the hashes, so rehashing streams
 * through memory, and an {@link Arc} of keys is a run of buckets.
 */
final class Segment implements AutoCloseable {
    private static final double MOST_KEYS_PER_BUCKET = 0.8 * Entry.PER_BUCKET;
    private static final double GROWTH = 1.5;
    private static final double GOLDEN_SECTION = 0.618033988749895;

    /** The buckets that a scan lists at a time. */
    static final int RUN = 64;

    private static final int TAKEN = (1 << Entry.PER_BUCKET) - 1;
    private static final int ONE_PASSED = 1 << 2 * Entry.PER_BUCKET;

    private static final int END = -1;

    /** In [0, 1). Segments fill alike, so each has its own ladder of sizes, and they grow one at a time. */
    private final double stagger;

    private Block memory = new Block();
    private long start;
    private long buckets;
    private long size;
    /** The buckets in which removals have left places that other keys could move back into. */
    private long firstGap = Long.MAX_VALUE;

    private long lastGap;

    Segment(double stagger) {
        this.stagger = stagger;
        resize(1);
    }

    long bytes() {
        return buckets * Memory.LINE;
    }

    /** The bucket at which the search for a hash starts. */
    long home(long hash) {
        return start + bucketNumber(hash) * Memory.LINE;
    }

    /** A key's entry if it is in this bucket. There is no branch on the place, which could not be predicted. */
    static long match(long bucket, long key) {
        int equal = isZero(Memory.getLong(bucket) ^ key)
                | isZero(Memory.getLong(bucket + Long.BYTES) ^ key) << 1
                | isZero(Memory.getLong(bucket + 2 * Long.BYTES) ^ key) << 2;
        int found = equal & control(bucket);
        return Entry.at(bucket, found >>> 1) & -found >> 31;
    }

    /** All ones if a search must go on from a bucket in which it matched this entry, and otherwise 0. */
    static long goesOn(long bucket, long entry) {
        return (entry - 1 & -Integer.toUnsignedLong(control(bucket) & -ONE_PASSED)) >> 63;
    }

    /** Whether this is the line after a segment's last bucket, from which a search must go back to the first. */
    static boolean isEnd(long bucket) {
        return control(bucket) == END;
    }

    long find(long key, long hash) {
        long bucket = home(hash);
        for (long tried = 0; tried < buckets; tried++, bucket = next(bucket)) {
            long entry = match(bucket, key);
            if (entry != Entry.NONE || !wasPassed(bucket)) {
                return entry;
            }
        }
        return Entry.NONE;
    }

    /** Adds a key that is absent, into room that has been reserved. No other entry moves. */
    long insert(long key, long hash) {
        long bucket = home(hash);
        for (; (control(bucket) & TAKEN) == TAKEN; bucket = next(bucket)) {
            addToControl(bucket, ONE_PASSED);
        }
        size++;
        return occupy(bucket, key);
    }

    /** Removes an entry. No other entry moves. */
    void remove(long entry, long hash) {
        vacate(entry, home(hash));
        size--;
        firstGap = Math.min(firstGap, Entry.bucket(entry));
        lastGap = Math.max(lastGap, Entry.bucket(entry));
    }

    /**
     * Moves keys back into the places that removals have freed. Without this, keys that come and go for ever would drift
     * from their homes, until a search for an absent one crossed dozens of buckets. That takes a crowded segment,
     * so in one that is less than half full the work waits. Says whether any key moved.
     */
    boolean closeGaps() {
        if (2 * size < buckets * Entry.PER_BUCKET) {
            return false;
        }
        boolean moved = false;
        for (long bucket = firstGap; bucket <= lastGap; bucket += Memory.LINE) {
            while (hasGap(bucket)) {
                moved = true;
                long gap = bucket;
                do {
                    gap = pullBack(gap);
                } while (hasGap(gap));
            }
        }
        firstGap = Long.MAX_VALUE;
        lastGap = 0;
        return moved;
    }

    /** Lists the entries whose hashes lie from {@code low} to {@code high}, which are both in this segment. */
    void scan(long low, long high, KeyIndex.Visitor visitor) {
        long first = bucketNumber(low);
        long count = bucketNumber(high) - first + 1;
        while (count < buckets && wasPassed(start + (first + count - 1) % buckets * Memory.LINE)) {
            count++;
        }
        boolean all = high - low == -1L >>> KeyIndex.SEGMENT_BITS;
        long[] entries = new long[(int) Math.min(count, RUN) * Entry.PER_BUCKET + 1];
        for (long done = 0; done < count; ) {
            long from = (first + done) % buckets;
            int run = (int) Math.min(Math.min(RUN, count - done), buckets - from);
            int listed = list(start + from * Memory.LINE, run, entries);
            visitor.visit(entries, all ? listed : keepBetween(low, high, entries, listed));
            done += run;
        }
    }

    /** Lists every entry, in runs that jump about by the golden ratio. */
    void scanScattered(KeyIndex.Visitor visitor) {
        long[] entries = new long[RUN * Entry.PER_BUCKET + 1];
        long runs = 2 * Long.highestOneBit(buckets / RUN | 1); // a power of two, which any odd stride goes all round
        long stride = (long) (runs * GOLDEN_SECTION) | 1;
        for (long turn = 0; turn < runs; turn++) {
            long from = (turn * stride & (runs - 1)) * RUN;
            if (from < buckets) {
                visitor.visit(entries, list(start + from * Memory.LINE, (int) Math.min(RUN, buckets - from), entries));
            }
        }
    }

    /** Whether the keys, and a few more, would fit in a quarter of the buckets. */
    boolean isSparse() {
        return 4 * (size + 4) < buckets * MOST_KEYS_PER_BUCKET;
    }

    /** How many bytes {@link #reserve} would add. */
    long bytesToReserve(long newKeys) {
        return hasRoom(newKeys) ? 0 : (bucketsFor(size + newKeys) - buckets) * Memory.LINE;
    }

    /** The bytes that it would have with this many more keys, if it were trimmed. */
    long leastBytes(long newKeys) {
        return bucketsFor(size + newKeys) * Memory.LINE;
    }

    /** Makes room for more keys. If that adds bytes, every entry moves. */
    void reserve(long newKeys) {
        if (!hasRoom(newKeys)) {
            resize(bucketsFor(size + newKeys));
        }
    }

    /** Gives back the memory that the present keys do not need. Every entry may move. */
    void trim() {
        if (bucketsFor(size) < buckets) {
            resize(bucketsFor(size));
        }
    }

    @Override
    public void close() {
        memory.close();
    }

    private boolean hasRoom(long newKeys) {
        return size + newKeys <= buckets * MOST_KEYS_PER_BUCKET;
    }

    private long bucketsFor(long keys) {
        double rung = StrictMath.pow(GROWTH, stagger);
        while ((long) rung * MOST_KEYS_PER_BUCKET < keys) {
            rung *= GROWTH;
        }
        return (long) rung;
    }

    private void resize(long newBuckets) {
        Block larger = new Block((newBuckets + 1) * Memory.LINE);
        Memory.fill(larger.address(), larger.bytes(), 0);
        addToControl(larger.address() + newBuckets * Memory.LINE, END);
        long oldBuckets = buckets;
        try (Block old = memory) {
            memory = larger;
            start = larger.address();
            buckets = newBuckets;
            size = lastGap = 0;
            firstGap = Long.MAX_VALUE;
            long[] entries = new long[RUN * Entry.PER_BUCKET + 1];
            for (long from = 0; from < oldBuckets; from += RUN) {
                int run = (int) Math.min(RUN, oldBuckets - from);
                insertAll(entries, list(old.address() + from * Memory.LINE, run, entries));
            }
        }
    }

    private void insertAll(long[] entries, int count) {
        for (int i = 0; i < count; i++) {
            long key = Entry.key(entries[i]);
            Entry.copyState(entries[i], insert(key, KeyIndex.hash(key)));
        }
    }

    /** Moves into a gap the nearest key that passed its bucket, and returns the bucket that the key leaves. */
    private long pullBack(long gap) {
        for (long bucket = next(gap); ; bucket = next(bucket)) {
            for (int taken = control(bucket) & TAKEN; taken != 0; taken &= taken - 1) {
                long entry = Entry.at(bucket, Integer.numberOfTrailingZeros(taken));
                long key = Entry.key(entry);
                if (distance(home(KeyIndex.hash(key)), bucket) >= distance(gap, bucket)) {
                    Entry.copyState(entry, occupy(gap, key));
                    vacate(entry, gap);
                    return bucket;
                }
            }
        }
    }

    private long occupy(long bucket, long key) {
        int place = Integer.numberOfTrailingZeros(~control(bucket));
        addToControl(bucket, 1 << place);
        long entry = Entry.at(bucket, place);
        Entry.create(entry, key);
        return entry;
    }

    /** Frees an entry's place, and uncounts it in the buckets that it passed from {@code from} on. */
    private void vacate(long entry, long from) {
        for (long bucket = from; bucket != Entry.bucket(entry); bucket = next(bucket)) {
            addToControl(bucket, -ONE_PASSED);
        }
        addToControl(Entry.bucket(entry), -(1 << Entry.place(entry)));
    }

    /** Lists the entries of some buckets with no branch on which places are taken. It writes one beyond them. */
    private static int list(long first, int buckets, long[] entries) {
        int count = 0;
        for (int i = 0; i < buckets; i++) {
            long bucket = first + (long) i * Memory.LINE;
            int control = control(bucket);
            for (int place = 0; place < Entry.PER_BUCKET; place++) {
                entries[count] = Entry.at(bucket, place);
                count += control >>> place & 1;
            }
        }
        return count;
    }

    private static int keepBetween(long low, long high, long[] entries, int count) {
        int kept = 0;
        for (int i = 0; i < count; i++) {
            long hash = KeyIndex.hash(Entry.key(entries[i]));
            entries[kept] = entries[i];
            kept += (int) (~(hash - low | high - hash) >>> 63);
        }
        return kept;
    }

    private long bucketNumber(long hash) {
        return (hash << KeyIndex.SEGMENT_BITS >>> 32) * buckets >>> 32;
    }

    private long distance(long from, long to) {
        return to >= from ? to - from : to - from + bytes();
    }

    private static boolean hasGap(long bucket) {
        return wasPassed(bucket) & (control(bucket) & TAKEN) != TAKEN;
    }

    private static boolean wasPassed(long bucket) {
        return (control(bucket) & -ONE_PASSED) != 0;
    }

    private long next(long bucket) {
        long following = bucket + Memory.LINE;
        return following == start + bytes() ? start : following;
    }

    private static int control(long bucket) {
        return Memory.getInt(bucket + Entry.CONTROL);
    }

    private static void addToControl(long bucket, int change) {
        Memory.putInt(bucket + Entry.CONTROL, control(bucket) + change);
    }

    private static int isZero(long value) {
        return Long.numberOfLeadingZeros(value) >>> 6;
    }
}
