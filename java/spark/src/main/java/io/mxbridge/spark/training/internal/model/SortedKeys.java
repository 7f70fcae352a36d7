package io.mxbridge.spark.training.internal.model;

import java.util.Arrays;

/**
 * Sorts and searches the keys of a step. They are hashes, so their top bits cut them into buckets of about one key
 * each, and both take constant time for a key. Keys that are not spread evenly take the usual logarithm.
 */
public final class SortedKeys {
    private SortedKeys() {}

    /** A copy in ascending order. */
    public static long[] sort(long[] keys) {
        int shift = shift(keys);
        int[] starts = starts(keys, shift);
        int[] next = starts.clone();
        long[] sorted = new long[keys.length];
        for (long key : keys) {
            sorted[next[bucket(key, shift)]++] = key;
        }
        for (int bucket = 1; bucket < starts.length; bucket++) {
            if (starts[bucket] - starts[bucket - 1] > 1) {
                Arrays.sort(sorted, starts[bucket - 1], starts[bucket]);
            }
        }
        return sorted;
    }

    /** Where each wanted key is among some ascending ones, which must include it. */
    public static int[] positions(long[] sorted, long[] wanted) {
        int shift = shift(sorted);
        int[] starts = starts(sorted, shift);
        int[] positions = new int[wanted.length];
        for (int at = 0; at < wanted.length; at++) {
            int bucket = bucket(wanted[at], shift);
            positions[at] = Arrays.binarySearch(sorted, starts[bucket], starts[bucket + 1], wanted[at]);
        }
        return positions;
    }

    private static int shift(long[] keys) {
        return Long.numberOfLeadingZeros(Math.max(keys.length / 2, 1));
    }

    private static int bucket(long key, int shift) {
        return (int) ((key ^ Long.MIN_VALUE) >>> shift);
    }

    /** Where each bucket starts once the keys are sorted, and where the last one ends. */
    private static int[] starts(long[] keys, int shift) {
        int[] starts = new int[bucket(Long.MAX_VALUE, shift) + 2];
        for (long key : keys) {
            starts[bucket(key, shift) + 1]++;
        }
        for (int bucket = 1; bucket < starts.length; bucket++) {
            starts[bucket] += starts[bucket - 1];
        }
        return starts;
    }
}
