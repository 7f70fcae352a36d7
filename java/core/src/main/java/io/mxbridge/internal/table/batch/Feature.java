package io.mxbridge.internal.table.batch;

import io.mxbridge.internal.Ranges;
import io.mxbridge.table.Combiner;

/**
 * One feature of a {@link JaggedBatch}, where it lies in its caller's memory. The caller vouches for the sizes, and
 * nothing in that memory is trusted until the batch has copied and checked it.
 *
 * @param name for messages, and empty for a table's own call
 * @param table the place of its table in the group
 * @param keys the address of {@code size} int64 keys
 * @param combiner null for a plain feature, which has a row for each key, and neither offsets nor weights
 * @param offsets the address of {@code rows + 1} offsets, which need not start at 0
 * @param offsetBytes 8, or 4 for those of Arrow's lists
 * @param rows the number of rows that it reads, and of gradients that it takes
 * @param weights the address of a float32 for each key, or 0 for all ones
 */
public record Feature(
        String name,
        int table,
        long keys,
        long size,
        Combiner combiner,
        long offsets,
        int offsetBytes,
        long rows,
        long weights) {
    public Feature {
        Ranges.closed("the number of ids in a batch", size, 0, KeyBatch.LIMIT);
        Ranges.closed("the number of bags in a batch", rows, 0, KeyBatch.LIMIT);
    }

    public static Feature plain(String name, int table, long keys, long size) {
        return new Feature(name, table, keys, size, null, 0, 0, size, 0);
    }

    public boolean isPooled() {
        return combiner != null;
    }

    /** How many of its rows have about so many keys between them, and at least one. */
    public long rowsWith(long keyCount) {
        return Math.max(1, keyCount * rows / Math.max(1, size));
    }

    IllegalArgumentException refusal(String reason) {
        return new IllegalArgumentException(name.isEmpty() ? reason : "feature '" + name + "': " + reason);
    }
}
