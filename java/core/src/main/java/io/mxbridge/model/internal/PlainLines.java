package io.mxbridge.model.internal;

import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.memory.Scratch;

/**
 * Finds where the fields end in lines that have no quotes.
 *
 * <p>It compares eight bytes at a time within a {@code long}, since JDK 17 is slow to turn a vector's mask into bits.
 */
public final class PlainLines {
    private static final int WINDOW = Long.SIZE;
    private static final long EVERY_BYTE = 0x0101010101010101L;
    private static final long LOW_BITS = 0x7F * EVERY_BYTE;
    private static final long TOP_BYTE = 0xFFL << 56;
    /** Multiplying by this moves the high bit of every byte into the top byte. */
    private static final long GATHER = 0x0002040810204081L;

    private PlainLines() {}

    /**
     * Writes -1 and then the position of every separator and line feed, as int32, and returns the number of lines.
     *
     * @param separator any ASCII character but 0
     * @param bounds room for {@code size + 1} positions
     * @return 0 unless every line has {@code width} fields
     */
    public static int split(long text, int size, byte separator, int width, long bounds) {
        Memory.putInt(bounds, -1);
        long out = bounds + Integer.BYTES;
        int lines = 0;
        for (int start = 0; start < size; start += WINDOW) {
            long window = size - start >= WINDOW ? text + start : padded(text + start, size - start);
            long ends = 0;
            for (int at = 0; at < WINDOW; at += Long.BYTES) {
                long bytes = Memory.getLong(window + at);
                long feeds = matches(bytes, '\n' * EVERY_BYTE);
                lines += Long.bitCount(feeds);
                ends = ends >>> Byte.SIZE | (feeds | matches(bytes, separator * EVERY_BYTE)) * GATHER & TOP_BYTE;
            }
            for (; ends != 0; ends &= ends - 1) {
                Memory.putInt(out, start + Long.numberOfTrailingZeros(ends));
                out += Integer.BYTES;
            }
        }
        long line = (long) width * Integer.BYTES;
        if (out != bounds + Integer.BYTES + lines * line) {
            return 0;
        }
        for (long last = bounds + line; last < out; last += line) {
            if (Memory.getByte(text + Memory.getInt(last)) != '\n') {
                return 0;
            }
        }
        return lines;
    }

    /** Sets the high bit of each byte that equals the ASCII one that {@code wanted} repeats. */
    private static long matches(long bytes, long wanted) {
        return ~((bytes & LOW_BITS ^ wanted) + LOW_BITS) & ~(bytes | LOW_BITS);
    }

    /** A whole window that starts with the text's last bytes, and goes on with zeros. */
    private static long padded(long text, int size) {
        long window = Scratch.address();
        Memory.fill(window, WINDOW, 0);
        Memory.copy(text, window, size);
        return window;
    }
}
