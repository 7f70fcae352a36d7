package io.mxbridge.internal.memory;

import java.nio.ByteBuffer;

/**
 * Room for one row of the largest dim and a short list of addresses, or for a short text, which each thread has to itself. It is
 * freed some time after the thread ends.
 */
public final class Scratch {
    public static final int BYTES = 36 << 10;

    private static final ThreadLocal<ByteBuffer> BUFFER =
            ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(BYTES + Memory.LINE));

    private Scratch() {}

    public static long address() {
        return Memory.alignUp(Memory.address(BUFFER.get()), Memory.LINE);
    }

    /** Writes a short text at {@link #address}, given as {@code to}. Returns false, and leaves rubbish, unless it is ASCII. */
    public static boolean putAscii(String text, long to) {
        int all = 0;
        // Whole words, since a load of eight bytes waits long for eight stores of one.
        for (int at = 0, length = text.length(); at < length; at += Long.BYTES) {
            long word = 0;
            if (length - at >= Long.BYTES) {
                for (int i = 0; i < Long.BYTES; i++) {
                    char each = text.charAt(at + i);
                    all |= each;
                    word |= (long) each << Byte.SIZE * i;
                }
            } else {
                for (int i = length - 1; i >= at; i--) {
                    char each = text.charAt(i);
                    all |= each;
                    word = word << Byte.SIZE | each;
                }
            }
            Memory.putLong(to + at, word);
        }
        return all <= Byte.MAX_VALUE;
    }
}
