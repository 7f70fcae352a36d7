package io.mxbridge.table;

import io.mxbridge.internal.Internal;

/**
 * A table's size and history.
 *
 * @param rows the keys that have a row now
 * @param bytes the memory of the rows and the index, which is what {@code maxBytes} caps
 * @param admitted the rows ever created
 * @param evicted the rows ever evicted or removed
 * @param pending the keys that are being counted, and are not yet admitted
 */
public record TableStats(long rows, long bytes, long admitted, long evicted, long pending) {
    /** Only tables create these, so that more figures can be added. */
    @Internal
    public TableStats {}
}
