package io.mxbridge.internal.table.rows;

import io.mxbridge.internal.Parallel;
import io.mxbridge.internal.kernel.Kernels;
import io.mxbridge.internal.kernel.RowMath;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.memory.Prefetch;
import io.mxbridge.internal.memory.Scratch;
import io.mxbridge.internal.table.batch.FeatureRows;
import io.mxbridge.internal.table.batch.KeyBatch;

/** Copies one column of a resolved batch's rows out, with zeros for the keys that have none. */
public final class RowReader {
    private RowReader() {}

    /** Writes {@code bytes} for each position, from {@code offset} within its row. */
    public static void read(KeyBatch batch, long offset, long bytes, long out) {
        read(batch, 0, batch.size(), offset, bytes, new FeatureRows(out, bytes));
    }

    /** The same for {@code size} positions from {@code start} on. */
    public static void read(KeyBatch batch, long start, long size, long offset, long bytes, FeatureRows out) {
        RowMath math = Kernels.rowMath(bytes / Float.BYTES);
        int atOnce = Prefetch.rowsAtOnce(bytes);
        // Copying less than this takes no longer than waking a thread.
        Parallel.forEach(
                size, Math.max(RowStore.GRAIN, Math.min(2 * RowStore.GRAIN, (64 << 10) / bytes)), (from, to) -> {
                    long rows = Scratch.address();
                    int fetched = 0;
                    for (long first = from; first < to; first += atOnce) {
                        int count = (int) Math.min(atOnce, to - first);
                        fetched = fetch(batch, start + first, count, offset, bytes, rows, fetched);
                        math.gather(rows, count, out.at(first), out.stride(), bytes);
                    }
                });
    }

    /**
     * Lists the address of the column for each of some positions, and brings those of keys that are new into the cache.
     * Uniques are numbered as they first appear, so those lie together, and no repeat comes between their misses.
     *
     * @param fetched what this returned for the positions just before, or else 0
     */
    public static int fetch(KeyBatch batch, long first, int count, long offset, long bytes, long list, int fetched) {
        int end = fetched;
        for (int i = 0; i < count; i++) {
            int unique = batch.uniqueAt(first + i);
            Memory.putLong(list + (long) i * Long.BYTES, batch.rows.get(unique) + offset);
            end = Math.max(end, unique + 1);
        }
        int start = Math.max(fetched, end - count);
        if (start < end) {
            Prefetch.rows(batch.rows.at(start), end - start, offset, bytes);
        }
        return end;
    }
}
