package io.mxbridge.table;

import io.mxbridge.internal.Internal;

/** How a bag's weighted rows become one. Where the divisor is 0, as in an empty bag, the result is zeros. */
public enum Combiner {
    /** Their sum. */
    SUM,
    /** Their sum, divided by the sum of the weights. */
    MEAN,
    /** Their sum, divided by the root of the sum of the squared weights. */
    SQRTN;

    /** What a bag's sum is divided by, given the sum of its weights and that of their squares. */
    @Internal
    public double divisor(double sum, double squares) {
        return switch (this) {
            case SUM -> 1;
            case MEAN -> sum;
            case SQRTN -> Math.sqrt(squares);
        };
    }
}
