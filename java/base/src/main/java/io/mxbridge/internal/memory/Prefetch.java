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
     * Reads every cache line of the {@code bytes} that lie at {@code offset} from each of a list of {@code count}
     * addresses. Few rows under 16 bytes reach a second line, so those get one read.
     */
    public static void rows(long list, int count, long offset, long bytes) {
        boolean aligned = bytes < LINE / 4 || alignment(list, count, offset | bytes) >= Math.min(bytes, LINE);
        long last = offset + bytes - Integer.BYTES;
        // Each read is a line further on, but for one at the very end where rows may start anywhere in a line.
        long reads = (bytes + LINE - 1) / LINE + (aligned ? 0 : 1);
        long at = offset;
        for (; reads >= 4; reads -= 4, at += 4 * LINE) {
            fourLines(list, count, at, Math.min(at + 3 * LINE, last));
        }
        for (; reads >= 2; reads -= 2, at += 2 * LINE) {
            twoLines(list, count, at, Math.min(at + LINE, last));
        }
        if (reads == 1) {
            lines(list, count, Math.min(at, last));
        }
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

    /** Reads every cache line of a range that is about to be written out of order: stores miss one after another. */
    public static void range(long first, long bytes) {
        int read = 0;
        for (long at = 0; at < bytes; at += LINE) {
            read += Memory.getInt(first + at);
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

    private static void twoLines(long list, int count, long first, long second) {
        int read = 0;
        for (int i = 0; i < count; i++) {
            long row = Memory.getLong(list + (long) i * Long.BYTES);
            read += Memory.getInt(row + first) + Memory.getInt(row + second);
        }
        keep(read);
    }

    private static void fourLines(long list, int count, long first, long fourth) {
        int read = 0;
        for (int i = 0; i < count; i++) {
            long row = Memory.getLong(list + (long) i * Long.BYTES);
            long at = row + first;
            read += Memory.getInt(at)
                    + Memory.getInt(at + LINE)
                    + Memory.getInt(at + 2 * LINE)
                    + Memory.getInt(row + fourth);
        }
        keep(read);
    }

    private static void keep(int read) {
        if (read == 0x5EED_CAFE) {
            sink++;
        }
    }
}
