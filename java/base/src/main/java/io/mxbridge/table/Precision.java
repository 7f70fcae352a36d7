package io.mxbridge.table;

/** How an export stores its weights. Lookups return float32 whichever it is. */
public enum Precision {
    /** Exactly, in 4 bytes. */
    FP32,
    /** As IEEE 754 halves, in 2 bytes. A weight beyond ±65504 is refused. */
    FP16,
    /**
     * In 1 byte, as one of 256 even steps between its row's least and greatest weight, and 8 more bytes for each row.
     * Rows of one or two weights would not shrink, and stay in float32.
     */
    INT8
}
