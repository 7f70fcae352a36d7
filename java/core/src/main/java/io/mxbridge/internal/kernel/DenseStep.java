package io.mxbridge.internal.kernel;

import io.mxbridge.internal.Parallel;

/** Runs a kernel over a dense array, on all threads if it is large. */
public final class DenseStep {
    private static final long PIECE_BYTES = 64 << 10;
    /** A kernel is compiled after a number of calls, so short ones get it out of the interpreter soon. */
    private static final long CALL_BYTES = 2 << 10;

    private DenseStep() {}

    /** Has the arguments of {@link Kernel#apply}. */
    public static void run(Kernel kernel, long weights, long gradient, long firstSlot, long secondSlot, long bytes) {
        Parallel.forEach(bytes, PIECE_BYTES, (from, to) -> {
            for (long at = from; at < to; at += CALL_BYTES) {
                long length = Math.min(CALL_BYTES, to - at);
                kernel.apply(weights + at, gradient + at, firstSlot + at, secondSlot + at, length);
            }
        });
    }
}
