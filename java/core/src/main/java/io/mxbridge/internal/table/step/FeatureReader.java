package io.mxbridge.internal.table.step;

import io.mxbridge.internal.Parallel;
import io.mxbridge.internal.kernel.Kernels;
import io.mxbridge.internal.kernel.RowMath;
import io.mxbridge.internal.memory.Prefetch;
import io.mxbridge.internal.memory.Scratch;
import io.mxbridge.internal.table.batch.FeatureRows;
import io.mxbridge.internal.table.batch.KeyBatch;
import io.mxbridge.internal.table.batch.TableBatch;
import io.mxbridge.internal.table.batch.TableBatch.Span;
import io.mxbridge.internal.table.rows.RowReader;
import io.mxbridge.internal.table.rows.RowStore;

/** Writes the weights of a resolved batch where its caller wants them: a row for each key, or for each bag. */
public final class FeatureReader {
    private FeatureReader() {}

    /**
     * Writes each feature of one table.
     *
     * @param out by the features' numbers
     */
    public static void read(TableBatch batch, long bytes, FeatureRows[] out) {
        for (Span span : batch.spans) {
            if (span.feature().isPooled()) {
                pool(batch, span, bytes, out[span.number()]);
            } else {
                RowReader.read(batch.keys, span.firstPosition(), span.feature().size(), 0, bytes, out[span.number()]);
            }
        }
    }

    /** Rows are fetched a cache's worth at a time, across the ends of bags, so that short bags' misses overlap too. */
    private static void pool(TableBatch batch, Span span, long bytes, FeatureRows out) {
        RowMath math = Kernels.rowMath(bytes / Float.BYTES);
        KeyBatch keys = batch.keys;
        long grain = span.feature().rowsWith(RowStore.GRAIN);
        int atOnce = Prefetch.rowsAtOnce(bytes);
        Parallel.forEach(span.feature().rows(), grain, (from, to) -> {
            long rows = Scratch.address();
            int last = batch.bagStart(span, to);
            int position = batch.bagStart(span, from);
            int fetchedFrom = position;
            int fetchedTo = position;
            int uniques = 0;
            for (long bag = from; bag < to; bag++) {
                int end = batch.bagStart(span, bag + 1);
                long sum = KeyBatch.NO_ROW;
                if (position == end) {
                    math.copy(sum, out.at(bag), bytes);
                }
                while (position < end) {
                    if (position == fetchedTo) {
                        fetchedFrom = position;
                        fetchedTo = Math.min(last, position + atOnce);
                        uniques = RowReader.fetch(keys, position, fetchedTo - position, 0, bytes, rows, uniques);
                    }
                    int count = Math.min(end, fetchedTo) - position;
                    long list = rows + (long) (position - fetchedFrom) * Long.BYTES;
                    long scales = keys.scales.address() + (long) position * Float.BYTES;
                    math.addRows(sum, scales, list, count, out.at(bag), bytes);
                    sum = out.at(bag);
                    position += count;
                }
            }
        });
    }
}
