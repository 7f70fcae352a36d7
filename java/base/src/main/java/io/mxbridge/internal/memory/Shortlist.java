package io.mxbridge.internal.memory;

import java.util.concurrent.ThreadLocalRandom;

/**
 * The best few of a stream of ranked keys: those of the highest rank, and then the smaller keys. The order in which they
 * are offered does not matter.
 *
 * <p>Offers that clear a bar are appended. When twice the wanted number have gathered, quickselect drops the worse half
 * and raises the bar. Unlike a heap's, the cost of an offer does not grow with the list.
 */
public final class Shortlist implements AutoCloseable {
    private static final int PAIR_BYTES = 2 * Long.BYTES;

    private final Block pairs = new Block();
    private long wanted;
    private long size;
    private long barRank;
    private long barKey;

    /** Makes room for lists of this length. Growing loses the contents. */
    public void reserve(long length) {
        if (2 * length * PAIR_BYTES > pairs.bytes()) {
            pairs.reserveBytes((2 * length + length / 4) * PAIR_BYTES);
        }
    }

    /** Begins an empty list of at least one place. */
    public void start(long length) {
        reserve(length);
        wanted = length;
        size = 0;
        barRank = Long.MIN_VALUE;
        barKey = Long.MAX_VALUE;
    }

    public void offer(long rank, long key) {
        if (!isBetter(barRank, barKey, rank, key)) {
            put(size++, rank, key);
            if (size == 2 * wanted) {
                cut();
            }
        }
    }

    /** No lower rank can make the list any more. It is {@code Long.MIN_VALUE} until the list has been full. */
    public long bar() {
        return barRank;
    }

    /** Drops all but the best, and returns how many are left. If the list is full, its worst comes last. */
    public long cut() {
        if (size >= wanted) {
            for (long from = 0, to = size; to - from > 1; ) {
                long split = partition(from, to);
                from = split < wanted ? split : from;
                to = split < wanted ? to : split;
            }
            size = wanted;
            barRank = rank(size - 1);
            barKey = key(size - 1);
        }
        return size;
    }

    /** As {@link #cut}, to fewer places. */
    public void shorten(long length) {
        wanted = length;
        cut();
    }

    /** As {@link #cut}, and puts them in order, best first. */
    public long sort() {
        sort(0, cut());
        return size;
    }

    public long rank(long place) {
        return Memory.getLong(pairs.address() + place * PAIR_BYTES);
    }

    public long key(long place) {
        return Memory.getLong(pairs.address() + place * PAIR_BYTES + Long.BYTES);
    }

    @Override
    public void close() {
        pairs.close();
    }

    private void sort(long from, long to) {
        if (to - from > 1) {
            long split = partition(from, to);
            sort(from, split);
            sort(split, to);
        }
    }

    /** Hoare's partition of two or more places. The pivot is drawn at random, so sorted offers cost no more. */
    private long partition(long from, long to) {
        long pivot = ThreadLocalRandom.current().nextLong(from, to - 1);
        long pivotRank = rank(pivot);
        long pivotKey = key(pivot);
        for (long left = from, right = to - 1; ; left++, right--) {
            while (isBetter(rank(left), key(left), pivotRank, pivotKey)) {
                left++;
            }
            while (isBetter(pivotRank, pivotKey, rank(right), key(right))) {
                right--;
            }
            if (left >= right) {
                return right + 1;
            }
            long rank = rank(left);
            long key = key(left);
            put(left, rank(right), key(right));
            put(right, rank, key);
        }
    }

    private void put(long place, long rank, long key) {
        Memory.putLong(pairs.address() + place * PAIR_BYTES, rank);
        Memory.putLong(pairs.address() + place * PAIR_BYTES + Long.BYTES, key);
    }

    private static boolean isBetter(long rank, long key, long otherRank, long otherKey) {
        return rank > otherRank || rank == otherRank && key < otherKey;
    }
}
