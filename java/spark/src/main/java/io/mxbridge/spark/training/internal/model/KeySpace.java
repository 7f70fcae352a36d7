package io.mxbridge.spark.training.internal.model;

import java.util.Arrays;

/** How a step's keys follow from those of its parts, and which rows of the gradient they stand for. */
public interface KeySpace {
    /** One table, and a row for each key. */
    KeySpace PLAIN = new KeySpace() {};

    /** The distinct keys in ascending order, from the lists of some parts end to end. */
    default long[] union(long[] listed) {
        long[] keys = SortedKeys.sort(listed);
        int distinct = 0;
        for (long key : keys) {
            if (distinct == 0 || key != keys[distinct - 1]) {
                keys[distinct++] = key;
            }
        }
        return Arrays.copyOf(keys, distinct);
    }

    /** How many keys such a union has. */
    default int size(long[] keys) {
        return keys.length;
    }

    /** How many rows their gradient has. */
    default int rows(long[] keys) {
        return size(keys);
    }

    /** Where the rows of a smaller union are among those of {@code keys}. */
    default int[] positions(long[] keys, long[] some) {
        return SortedKeys.positions(keys, some);
    }
}
