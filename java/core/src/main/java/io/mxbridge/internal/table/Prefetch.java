package io.mxbridge.internal.table;

import io.mxbridge.internal.memory.LongArray;
import io.mxbridge.internal.memory.Memory;

/**
 * Brings memory into the cache ahead of its use.
 *
 * <p>Java has no prefetch instruction. A tight loop of reads does nearly as well, since their misses overlap.
 */
final class Prefetch {
    /** Written once in a blue moon, so that the compiler cannot drop the reads. */
    private static int sink;

    private Prefetch() {}

    /** Reads the cache line at each address in {@code [from, to)}. */
    static void lines(LongArray addresses, long from, long to) {
        int read = 0;
        for (long i = from; i < to; i++) {
            read += Memory.getInt(addresses.get(i));
        }
        keep(read);
    }

    /** Reads every cache line of a row. The caller passes the sum of the results to {@link #keep}. */
    static int row(long address, long bytes) {
        int read = Memory.getInt(address + bytes - Integer.BYTES);
        for (long at = 0; at < bytes; at += Memory.LINE) {
            read += Memory.getInt(address + at);
        }
        return read;
    }

    static void keep(int read) {
        if (read == 0x5EED_CAFE) {
            sink++;
        }
    }

    /** How many rows of this size to fetch at a time, so that they all stay in the nearest cache. */
    static int rowsAtOnce(long rowBytes) {
        return (int) Math.max(1, Math.min(64, (12 << 10) / rowBytes));
    }
}
