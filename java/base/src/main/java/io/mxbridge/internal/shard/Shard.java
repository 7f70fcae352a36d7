package io.mxbridge.internal.shard;

import io.mxbridge.internal.Ranges;
import io.mxbridge.internal.SplitMix64;

/**
 * The keys of one rank among {@code ranks}: those whose hash lies in its share of the range. Shares are contiguous, so a
 * shard overlaps only a few of those of any other number of ranks. The hash is part of the stored format.
 */
public record Shard(int rank, int ranks) {
    public Shard {
        Ranges.closed("the number of ranks", ranks, 1, 1 << 20);
        Ranges.closed("rank", rank, 0, ranks - 1);
    }

    /** The rank that owns a key. It is offset before it is scrambled, or a shard would crowd into part of its index. */
    public static int owner(long key, int ranks) {
        return (int) ((SplitMix64.of(key + SplitMix64.GOLDEN) >>> 32) * ranks >>> 32);
    }

    public boolean owns(long key) {
        return owner(key, ranks) == rank;
    }

    public boolean overlaps(Shard other) {
        return startsBefore(rank, other, other.rank + 1) && other.startsBefore(other.rank, this, rank + 1);
    }

    boolean holdsStartOf(Shard other) {
        return overlaps(other) && !other.startsBefore(other.rank, this, rank);
    }

    boolean holdsAllOf(Shard other) {
        return holdsStartOf(other) && !startsBefore(rank + 1, other, other.rank + 1);
    }

    /** Whether share number {@code ours} of this split starts before number {@code theirs} of another. */
    private boolean startsBefore(long ours, Shard other, long theirs) {
        return ours * other.ranks < theirs * ranks;
    }
}
