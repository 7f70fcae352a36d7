package io.mxbridge.coding.internal;

/** The bounds that several packages check. They are no API, so that a release can raise them. */
public final class Limits {
    public static final int MAX_WORKERS = 1024;

    /** Solving for a code's weights takes cubic time in every step, and Reed–Solomon's products lose all precision. */
    public static final int MAX_SOLVED_WORKERS = 128;

    public static final int MAX_PARTS = 4 * MAX_WORKERS;

    /** Of a frame that is formed in full, as the Paley and Gaussian ones always are. */
    public static final int MAX_DENSE_COLUMNS = 4096;

    private Limits() {}

    public static void checkWorkers(int workers) {
        if (workers < 1 || workers > MAX_WORKERS) {
            throw new IllegalArgumentException("workers must be in [1, " + MAX_WORKERS + "], got " + workers);
        }
    }

    /** Checks how many answers end a round. */
    public static void checkFirst(int k, int workers) {
        if (k < 1 || k > workers) {
            throw new IllegalArgumentException("k must be in [1, " + workers + "], the number of workers, got " + k);
        }
    }
}
