package io.mxbridge.serve.internal;

/** One thread's block of keys, on their way to addresses. */
final class Located {
    /** So many rows' misses overlap well, and their lines still fit the core's own cache. */
    static final int KEYS = 256;
    /** In place of the address of a key that has no row. */
    static final long ABSENT = 0;

    private static final ThreadLocal<Located> OWN = ThreadLocal.withInitial(Located::new);

    final long[] rows = new long[KEYS];
    final long[] scalings = new long[KEYS];

    final long[] hashes = new long[KEYS];
    /** The rows that the index names, and for each the place of its key in the block. */
    final int[] numbers = new int[KEYS];

    final int[] places = new int[KEYS];
    final int[] displaced = new int[KEYS];

    private Located() {}

    static Located ofThisThread() {
        return OWN.get();
    }
}
