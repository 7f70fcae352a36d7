package io.mxbridge.internal.export;

import io.mxbridge.internal.SplitMix64;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.memory.Region;

/**
 * Finds a key's row where the file lies: a hash table with linear probing, which is half full. It is part of the format.
 *
 * <p>A slot is 4 bytes: 0 if it is empty, and otherwise the row's number plus 1, in as many low bits as the number of
 * rows needs. The bits above those repeat the hash's. So a probe seldom names a wrong row, and a caller can fetch the key
 * and the weights at the same time, and compare the key afterwards.
 */
public final class RowIndex {
    public static final int NO_ROW = -1;

    private final Region region;
    private final long start;
    private final int rows;
    private final long slots;
    private final int rowMask;

    /** The index at a position, which has room for {@code rows}. */
    public RowIndex(Region region, long start, int rows) {
        this.region = region;
        this.start = start;
        this.rows = rows;
        slots = slots(rows);
        rowMask = -1 >>> Integer.numberOfLeadingZeros(rows | 1);
    }

    public static long slots(long rows) {
        return 2 * rows + 1;
    }

    public static long hash(long key) {
        return SplitMix64.of(key);
    }

    /** The slot at which the search for a hash begins. */
    public long home(long hash) {
        return (hash >>> 32) * slots >>> 32;
    }

    public long address(long slot) {
        return region.address(start + slot * Integer.BYTES);
    }

    /** The row in a hash's home slot, if it may be the hash's, or else {@link #NO_ROW}. This does not branch. */
    public int rowAtHome(long hash, int atHome) {
        int misfit = (atHome ^ (int) hash) & ~rowMask;
        return (atHome & rowMask) - 1 | (misfit | -misfit) >> 31;
    }

    /** The first slot from this one on that is empty, or whose row may be that of the hash. */
    public long probe(long slot, long hash) {
        for (int entry; (entry = entry(slot)) != 0 && ((entry ^ (int) hash) & ~rowMask) != 0; ) {
            slot = next(slot);
        }
        return slot;
    }

    /** The row in a slot, or {@link #NO_ROW}. */
    public int row(long slot) {
        return (entry(slot) & rowMask) - 1;
    }

    public long next(long slot) {
        return slot + 1 == slots ? 0 : slot + 1;
    }

    public void add(long key, int row) {
        long hash = hash(key);
        long slot = home(hash);
        while (entry(slot) != 0) {
            slot = next(slot);
        }
        Memory.putInt(address(slot), (int) hash & ~rowMask | row + 1);
    }

    /** Whether every search ends, and within the rows. A checksum shows only that a file is as its writer left it. */
    public boolean isSound() {
        long used = 0;
        int highest = 0;
        for (long slot = 0; slot < slots; slot++) {
            int entry = entry(slot);
            used += (entry | -entry) >>> 31;
            highest = Math.max(highest, entry & rowMask);
        }
        return used == rows && highest <= rows;
    }

    private int entry(long slot) {
        return Memory.getInt(address(slot));
    }
}
