package io.mxbridge.spark.ml.internal.data;

/** Counts how often each hash has occurred, by open addressing. */
final class RepeatCounter {
    /** Room for four million different hashes, in 96 MB. Any more are told apart by their order alone. */
    private static final int MOST_SLOTS = 1 << 23;

    private long[] hashes = new long[1 << 10];
    private int[] counts = new int[hashes.length];
    private int size;
    private long unlisted;

    /** Returns a number that this hash has not had yet: while there is room, how often it has now occurred. */
    long count(long hash) {
        int slot = find(hash);
        if (counts[slot] > 0) {
            return ++counts[slot];
        }
        if (2 * size == MOST_SLOTS) {
            return ++unlisted;
        }
        hashes[slot] = hash;
        counts[slot] = 1;
        if (2 * ++size == hashes.length && hashes.length < MOST_SLOTS) {
            grow();
        }
        return 1;
    }

    private int find(long hash) {
        int slot = (int) hash & (hashes.length - 1);
        while (counts[slot] > 0 && hashes[slot] != hash) {
            slot = (slot + 1) & (hashes.length - 1);
        }
        return slot;
    }

    private void grow() {
        long[] oldHashes = hashes;
        int[] oldCounts = counts;
        hashes = new long[2 * oldHashes.length];
        counts = new int[hashes.length];
        for (int old = 0; old < oldHashes.length; old++) {
            if (oldCounts[old] > 0) {
                int slot = find(oldHashes[old]);
                hashes[slot] = oldHashes[old];
                counts[slot] = oldCounts[old];
            }
        }
    }
}
