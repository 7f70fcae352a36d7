package io.mxbridge.internal.table;

import io.mxbridge.internal.Parallel;
import io.mxbridge.internal.kernel.Kernels;
import io.mxbridge.internal.kernel.RowMath;
import io.mxbridge.internal.memory.Memory;

/** Copies one column of a resolved batch's rows out, with zeros for the keys that have none. */
final class RowReader {
    /** A column of zeros, of any dim. It is never written. */
    static final long ZEROS = Memory.zerosForever(TableSettings.LARGEST_DIM * Float.BYTES);

    private RowReader() {}

    /** Writes {@code bytes} for each position, from {@code offset} within its row. */
    static void read(KeyBatch batch, long offset, long bytes, long out) {
        RowMath math = Kernels.rowMath();
        int atOnce = Prefetch.rowsAtOnce(bytes);
        Parallel.forEach(batch.size(), RowStore.GRAIN, (from, to) -> {
            for (long first = from; first < to; first += atOnce) {
                long last = Math.min(to, first + atOnce);
                prefetch(batch, first, last, offset, bytes);
                for (long position = first; position < last; position++) {
                    math.copy(source(batch, position, offset), out + position * bytes, bytes);
                }
            }
        });
    }

    /** Fetches the rows of the positions in {@code [from, to)}. */
    static void prefetch(KeyBatch batch, long from, long to, long offset, long bytes) {
        int read = 0;
        for (long position = from; position < to; position++) {
            read += Prefetch.row(source(batch, position, offset), bytes);
        }
        Prefetch.keep(read);
    }

    private static long source(KeyBatch batch, long position, long offset) {
        long row = batch.rows.get(batch.uniqueAt(position));
        return row == 0 ? ZEROS : row + offset;
    }
}
