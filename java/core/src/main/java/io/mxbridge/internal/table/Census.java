package io.mxbridge.internal.table;

import io.mxbridge.internal.table.index.Entry;

/** A running count of rows and of pending keys. */
final class Census {
    long rows;
    long pending;

    Census(long rows, long pending) {
        this.rows = rows;
        this.pending = pending;
    }

    /** Counts an entry in, or with −1 out. Padding is neither. */
    void add(long entry, int times) {
        rows += Entry.row(entry) >= 0 ? times : 0;
        pending += Entry.row(entry) == Entry.PENDING ? times : 0;
    }
}
