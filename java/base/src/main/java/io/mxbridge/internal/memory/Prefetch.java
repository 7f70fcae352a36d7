package io.mxbridge.internal.memory;

import static io.mxbridge.internal.memory.Memory.LINE;

/**
 * Brings memory into the cache ahead of its use.
 *
 * <p>Java has no prefetch instruction. A run of reads does nearly as well, since their misses overlap, but only as many
 * of them as fit the processor's window of instructions. So these loops do nothing else.
 */
public final class Prefetch {
    /** Written once in a blue moon, so that the compiler cannot drop the reads. */
    private static int sink;

    private Prefetch() {}

    /** How many rows of this size to fetch at a time, so that they all stay in the nearest cache. */
    public static int rowsAtOnce(long rowBytes) {
        return (int) Math.max(1, Math.min(128, (16 << 10) / rowBytes));
    }

    /** Reads every cache line of the {@code bytes} at each of a list of {@code count} addresses. */
    public static void rows(long list, int count, long bytes) {
        if (LINE % bytes == 0 || bytes < LINE / 4) { // few rows that short reach a second line
            lines(list, count, 0);
            return;
        }
        int read = 0;
        for (int i = 0; i < count; i++) {
            long row = Memory.getLong(list + (long) i * Long.BYTES);
            long at = row;
            for (long end = row + (bytes & -4 * LINE); at != end; at += 4 * LINE) {
                read += twoLines(at) + twoLines(at + 2 * LINE);
            }
            if ((bytes & 2 * LINE) != 0) {
                read += twoLines(at);
                at += 2 * LINE;
            }
            if ((bytes & LINE) != 0) {
                read += Memory.getInt(at);
                at += LINE;
            }
            if (bytes % LINE != 0) { // such rows start anywhere in a line
                read += Memory.getInt(at) + Memory.getInt(row + bytes - Integer.BYTES);
            }
        }
        keep(read);
    }

    /** Reads the cache line at {@code offset} from each of a list of {@code count} addresses. */
    public static void lines(long list, int count, long offset) {
        int read = 0;
        for (int i = 0; i < count; i++) {
            read += Memory.getInt(Memory.getLong(list + (long) i * Long.BYTES) + offset);
        }
        keep(read);
    }

    /** Reads every cache line of the {@code bytes} at each of {@code count} addresses that lie {@code stride} apart. */
    public static void strided(long first, long stride, long count, long bytes) {
        int read = 0;
        for (long row = first, end = first + count * stride; row != end; row += stride) {
            for (long at = 0; at < bytes; at += LINE) {
                read += Memory.getInt(row + at);
            }
            read += Memory.getInt(row + bytes - Integer.BYTES);
        }
        keep(read);
    }

    private static int twoLines(long address) {
        return Memory.getInt(address) + Memory.getInt(address + LINE);
    }

    private static void keep(int read) {
        if (read == 0x5EED_CAFE) {
            sink++;
        }
    }
}
