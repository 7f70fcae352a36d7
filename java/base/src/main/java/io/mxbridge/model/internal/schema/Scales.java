package io.mxbridge.model.internal.schema;

/** The scaling of numeric fields and labels. */
final class Scales {
    private Scales() {}

    /** Returns what to divide a column by. A constant one has a deviation of zero, or of rounding errors. */
    static double scaleFor(double mean, double stddev) {
        return stddev >= 0 && stddev <= 1e-14 * Math.abs(mean) ? Math.max(Math.abs(mean), 1) : stddev;
    }

    static void checkScaling(String name, double center, double scale) {
        if (!Double.isFinite(center) || !Double.isFinite(scale) || scale <= 0) {
            throw new IllegalArgumentException("'" + name + "' needs a finite mean and a positive standard deviation,"
                    + " got " + center + " and " + scale);
        }
    }
}
