package io.mxbridge.serve.internal;

/** Takes the rows of a result, in any order and from several threads. */
@FunctionalInterface
public interface RowSink {
    /** The array is the caller's again once this returns. */
    void put(int row, float[] weights);

    /** Puts rows into an array, {@code stride} apart from {@code first} on. */
    static RowSink into(float[] out, int first, int stride) {
        return (row, weights) -> System.arraycopy(weights, 0, out, first + row * stride, weights.length);
    }
}
