package io.mxbridge.internal.memory;

import java.util.concurrent.atomic.AtomicLong;

/** Owned off-heap memory that starts on a cache line and can be enlarged. Not thread-safe. */
public class Block implements AutoCloseable {
    private static final AtomicLong LIVE_BYTES = new AtomicLong();

    private long allocation;
    private long address;
    private long bytes;

    /** Creates a block that holds nothing yet. */
    public Block() {}

    /** Creates a block of uninitialised memory. */
    public Block(long bytes) {
        reserveBytes(bytes);
    }

    /** The bytes that all open blocks hold. */
    public static long liveBytes() {
        return LIVE_BYTES.get();
    }

    public final long address() {
        return address;
    }

    public final long bytes() {
        return bytes;
    }

    /** Makes the block at least this large, and returns its address. Growing loses the contents. */
    public final long reserveBytes(long wanted) {
        if (wanted > bytes) {
            close();
            long alignment = HugePages.alignment(wanted);
            allocation = Memory.UNSAFE.allocateMemory(wanted + alignment);
            address = Memory.alignUp(allocation, alignment);
            if (alignment == HugePages.BYTES) {
                HugePages.discard(allocation, wanted + alignment); // the padding too may lie on pages that were used
            }
            HugePages.advise(address, wanted);
            bytes = wanted;
            LIVE_BYTES.addAndGet(wanted);
        }
        return address;
    }

    /** Returns the memory. The block is then empty, and may be used again. */
    @Override
    public final void close() {
        if (allocation != 0) {
            HugePages.discard(address, bytes);
            Memory.UNSAFE.freeMemory(allocation);
            LIVE_BYTES.addAndGet(-bytes);
            allocation = address = bytes = 0;
        }
    }
}
