package io.mxbridge.internal.checkpoint;

/** What a save writes, and what it means for the tables' next delta. */
public enum SaveKind {
    /** A checkpoint, which the next delta follows. */
    FULL,
    /** What has changed since the last save or delta. The next delta follows this one. */
    DELTA,
    /** A checkpoint that no delta knows of, such as the one in a pickle. */
    ASIDE
}
