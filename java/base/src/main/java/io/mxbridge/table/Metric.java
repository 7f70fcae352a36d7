package io.mxbridge.table;

/** How {@code nearest} scores a row against a query. Higher is nearer. */
public enum Metric {
    /** Their dot product. */
    DOT,
    /** The cosine of their angle, or 0 if either is all zeros. */
    COSINE
}
