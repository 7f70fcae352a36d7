package io.mxbridge.internal.table.index;

import io.mxbridge.internal.memory.Memory;

/**
 * What the index knows of a key: its row number, how often training has seen it, and the step that last used it. An
 * entry is passed around as the address of its row number, and 0 means no entry.
 *
 * <p>Three entries share a bucket of 64 bytes, laid out as {@code [3 keys | 3 rows | 3 counts | 3 steps | control]}.
 * That is one cache line, so finding a key, counting it and noting its age cost one cache miss together. The sign of a
 * count says whether the key has changed since the last save. It is there, and not in the control word, so that threads
 * can mark the keys of one bucket side by side.
 */
public final class Entry {
    public static final long NONE = 0;
    static final int PER_BUCKET = 3;

    /** In place of a row number: the key is being counted, and is not yet admitted. */
    public static final int PENDING = -1;
    /** In place of a row number: the key is never stored. */
    public static final int PADDING = -2;

    static final int CONTROL = Memory.LINE - Integer.BYTES;

    private static final int CHANGED = Integer.MIN_VALUE;
    private static final int ROWS = PER_BUCKET * Long.BYTES;
    private static final int COUNT = PER_BUCKET * Integer.BYTES;
    private static final int LAST_STEP = 2 * COUNT;

    private Entry() {}

    static long at(long bucket, int place) {
        return bucket + ROWS + (long) place * Integer.BYTES;
    }

    static long bucket(long entry) {
        return entry & -Memory.LINE;
    }

    static int place(long entry) {
        return (int) (entry - at(bucket(entry), 0)) / Integer.BYTES;
    }

    public static long key(long entry) {
        return Memory.getLong(bucket(entry) + (long) place(entry) * Long.BYTES);
    }

    public static int row(long entry) {
        return Memory.getInt(entry);
    }

    /** It may be {@link #NONE}. */
    public static boolean isPadding(long entry) {
        return entry != NONE && row(entry) == PADDING;
    }

    public static void setRow(long entry, int row) {
        Memory.putInt(entry, row);
    }

    /** The key's occurrences in training lookups, up to the largest int. */
    public static int count(long entry) {
        return Memory.getInt(entry + COUNT) & ~CHANGED;
    }

    public static void addToCount(long entry, int occurrences) {
        setCount(entry, (int) Math.min(Integer.MAX_VALUE, (long) count(entry) + occurrences));
    }

    public static void setCount(long entry, int count) {
        Memory.putInt(entry + COUNT, Memory.getInt(entry + COUNT) & CHANGED | count);
    }

    public static boolean isChanged(long entry) {
        return Memory.getInt(entry + COUNT) < 0;
    }

    /** Returns 1 if the key was unchanged until now, and otherwise 0. */
    public static int markChanged(long entry) {
        int word = Memory.getInt(entry + COUNT);
        Memory.putInt(entry + COUNT, word | CHANGED);
        return ~word >>> 31;
    }

    public static void markSaved(long entry) {
        Memory.putInt(entry + COUNT, count(entry));
    }

    /** Shields a key from eviction. It must be unpinned before it moves or is removed. */
    public static void pin(long entry, boolean pinned) {
        long control = bucket(entry) + CONTROL;
        int bit = 1 << PER_BUCKET + place(entry);
        Memory.putInt(control, pinned ? Memory.getInt(control) | bit : Memory.getInt(control) & ~bit);
    }

    /** 1 if the key is pinned, and otherwise 0. */
    public static int pinned(long entry) {
        return Memory.getInt(bucket(entry) + CONTROL) >>> PER_BUCKET + place(entry) & 1;
    }

    /** 0 if the key has been used for the step to come, 1 if in the last one taken, and so on, modulo 2^32. */
    public static long age(long entry, long stepsTaken) {
        return Integer.toUnsignedLong((int) stepsTaken + 1 - Memory.getInt(entry + LAST_STEP));
    }

    public static void markUsed(long entry, long step) {
        Memory.putInt(entry + LAST_STEP, (int) step);
    }

    /** Fills a free place with a pending key that has not been counted. */
    static void create(long entry, long key) {
        Memory.putLong(bucket(entry) + (long) place(entry) * Long.BYTES, key);
        setRow(entry, PENDING);
        Memory.putInt(entry + COUNT, 0);
        markUsed(entry, 0);
    }

    static void copyState(long from, long to) {
        setRow(to, row(from));
        Memory.putInt(to + COUNT, Memory.getInt(from + COUNT));
        Memory.putInt(to + LAST_STEP, Memory.getInt(from + LAST_STEP));
    }
}
