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
                    for (long first = from; first < to; first += atOnce) {
                        int count = (int) Math.min(atOnce, to - first);
                        fetch(batch, start + first, count, offset, bytes, rows);
                        // Stores miss the cache one after another, and loads side by side.
                        Prefetch.strided(out.at(first), out.stride(), count, bytes);
                        math.gather(rows, count, out.at(first), out.stride(), bytes);
                    }
                });
    }

    /** Lists the address of the column for each of some positions, and brings those into the cache. */
    public static void fetch(KeyBatch batch, long first, int count, long offset, long bytes, long list) {
        for (int i = 0; i < count; i++) {
            Memory.putLong(list + (long) i * Long.BYTES, batch.rows.get(batch.uniqueAt(first + i)) + offset);
        }
        Prefetch.rows(list, count, bytes);
    }
}
