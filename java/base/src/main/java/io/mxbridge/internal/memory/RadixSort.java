package io.mxbridge.internal.memory;

/** Sorts keys off the heap, which may be far smaller than they are. */
public final class RadixSort {
    private RadixSort() {}

    public static void sort(long keys, long count) {
        try (Block spare = new Block(count * Long.BYTES)) {
            for (int shift = 0; shift < Long.SIZE; shift += 2 * Byte.SIZE) {
                byByte(keys, spare.address(), count, shift);
                byByte(spare.address(), keys, count, shift + Byte.SIZE);
            }
        }
    }

    private static void byByte(long from, long to, long count, int shift) {
        long[] next = new long[257];
        for (long i = 0; i < count; i++) {
            next[digit(Memory.getLong(from + i * Long.BYTES), shift) + 1]++;
        }
        for (int digit = 1; digit < next.length; digit++) {
            next[digit] += next[digit - 1];
        }
        for (long i = 0; i < count; i++) {
            long key = Memory.getLong(from + i * Long.BYTES);
            Memory.putLong(to + next[digit(key, shift)]++ * Long.BYTES, key);
        }
    }

    private static int digit(long key, int shift) {
        return (int) ((key ^ Long.MIN_VALUE) >>> shift) & 0xFF;
    }
}
