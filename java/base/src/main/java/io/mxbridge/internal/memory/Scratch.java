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
}
