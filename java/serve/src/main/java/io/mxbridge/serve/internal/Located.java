package io.mxbridge.serve.internal;

import io.mxbridge.internal.memory.Memory;

/** One thread's block of keys, on their way to addresses. */
final class Located {
    /** So many rows' misses overlap well, and their lines still fit the nearest cache. */
    static final int KEYS = 128;
    /** In place of the address of a key that has no row. */
    static final long ABSENT = 0;

    private static final ThreadLocal<Located> OWN = ThreadLocal.withInitial(Located::new);

    final long[] rows = new long[KEYS];
    final long[] scalings = new long[KEYS];

    final long[] hashes = new long[KEYS];
    final long[] addresses = new long[KEYS];
    /** The rows that the index names, and for each the place of its key in the block. */
    final int[] numbers = new int[KEYS];

    final int[] places = new int[KEYS];
    final int[] displaced = new int[KEYS];
    /** Takes what was read only to bring it into the cache, so that the compiler cannot drop the reads. */
    private int touched;

    private Located() {}

    static Located ofThisThread() {
        return OWN.get();
    }

    /** Reads a byte at this offset from each of the first {@code count} addresses. */
    void touch(int count, int offset) {
        int read = 0;
        for (int i = 0; i < count; i++) {
            read += Memory.getByte(addresses[i] + offset);
        }
        touched += read;
    }
}
