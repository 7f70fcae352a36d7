package io.mxbridge.table;

/** How a bag's weighted rows become one. Where the divisor is 0, as in an empty bag, the result is zeros. */
public enum Combiner {
    /** Their sum. */
    SUM,
    /** Their sum, divided by the sum of the weights. */
    MEAN,
    /** Their sum, divided by the root of the sum of the squared weights. */
    SQRTN
}
