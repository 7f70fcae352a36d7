package io.mxbridge.internal.table;

import io.mxbridge.internal.memory.Memory;

/**
 * Brings memory into the cache ahead of its use.
 *
 * <p>Java has no prefetch instruction. A run of reads does nearly as well, since their misses overlap, but only as many
 * of them as fit the processor's window of instructions. So these loops do nothing else.
 */
final class Prefetch {
    /** Written once in a blue moon, so that the compiler cannot drop the reads. */
    private static int sink;

    private Prefetch() {}

    /** How many rows of this size to fetch at a time, so that they all stay in the nearest cache. */
    static int rowsAtOnce(long rowBytes) {
        return (int) Math.max(1, Math.min(128, (16 << 10) / rowBytes));
    }

    /** Reads every cache line of the {@code bytes} at each of a list of {@code count} addresses. */
    static void rows(long list, int count, long bytes) {
        if (Memory.LINE % bytes == 0) {
            lines(list, count, 0);
            return;
        }
        int read = 0;
        for (int i = 0; i < count; i++) {
            long row = Memory.getLong(list + (long) i * Long.BYTES);
            long end = (row + bytes + Memory.LINE - 1) & -Memory.LINE;
            for (long line = row & -Memory.LINE; line != end; line += Memory.LINE) {
                read += Memory.getInt(line);
            }
        }
        keep(read);
    }

    /** Reads the cache line at {@code offset} from each of a list of {@code count} addresses. */
    static void lines(long list, int count, long offset) {
        int read = 0;
        for (int i = 0; i < count; i++) {
            read += Memory.getInt(Memory.getLong(list + (long) i * Long.BYTES) + offset);
        }
        keep(read);
    }

    private static void keep(int read) {
        if (read == 0x5EED_CAFE) {
            sink++;
        }
    }
}
