package io.mxbridge.internal.memory;

import static io.mxbridge.internal.memory.Memory.LINE;

/**
 * Brings memory into the cache ahead of its use.
 *
 * <p>Java has no prefetch instruction. A run of reads does nearly as well, since their misses overlap, but only as many
 * of them as fit the processor's window of instructions. So these loops do nothing else.
 */
public final class Prefetch {
    /** The most that {@link #rowsAtOnce} gives. */
    public static final int MOST_ROWS = 128;

    /** Written once in a blue moon, so that the compiler cannot drop the reads. */
    private static int sink;

    private Prefetch() {}

    /** How many rows of this size to fetch at a time, so that they all stay in the nearest cache. */
    public static int rowsAtOnce(long rowBytes) {
        return (int) Math.max(1, Math.min(MOST_ROWS, (16 << 10) / rowBytes));
    }

    /**
     * Reads every cache line of the {@code bytes} at each of a list of {@code count} addresses. Few rows under 16 bytes
     * reach a second line, so those get one read.
     */
    public static void rows(long list, int count, long bytes) {
        boolean aligned = bytes < LINE / 4 || alignment(list, count, bytes) >= Math.min(bytes, LINE);
        if (aligned && bytes <= LINE) {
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
            if (bytes % LINE != 0) {
                read += Memory.getInt(at);
            }
            if (!aligned) {
                read += Memory.getInt(row + bytes - Integer.BYTES);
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

    /**
     * Reads every cache line of the {@code bytes} at each of {@code count} addresses that lie {@code stride} apart, unless
     * they are so close that the processor sees them coming.
     */
    public static void strided(long first, long stride, long count, long bytes) {
        if (stride <= bytes + 2 * LINE) {
            return;
        }
        int read = 0;
        for (long row = first, end = first + count * stride; row != end; row += stride) {
            read += Memory.getInt(row) + Memory.getInt(row + bytes - Integer.BYTES);
            for (long at = LINE; at < bytes; at += LINE) {
                read += Memory.getInt(row + at);
            }
        }
        keep(read);
    }

    /** The largest power of two that divides all the addresses and the length. */
    private static long alignment(long list, int count, long bytes) {
        long bits = bytes;
        for (int i = 0; i < count; i++) {
            bits |= Memory.getLong(list + (long) i * Long.BYTES);
        }
        return Long.lowestOneBit(bits);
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
