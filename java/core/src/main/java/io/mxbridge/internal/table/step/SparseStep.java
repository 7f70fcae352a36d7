package io.mxbridge.internal.table.step;

import io.mxbridge.internal.Parallel;
import io.mxbridge.internal.kernel.Kernel;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.memory.Prefetch;
import io.mxbridge.internal.table.batch.KeyBatch;
import io.mxbridge.internal.table.rows.RowLayout;
import io.mxbridge.internal.table.rows.RowStore;
import io.mxbridge.internal.table.rows.TableSettings;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicLong;

/** Runs a kernel on the rows of a resolved batch. Each row is one thread's, so any thread count gives the same bits. */
public final class SparseStep {
    private final KeyBatch batch;
    private final Gradients gradients;
    private final Kernel kernel;
    private final long weightBytes;
    private final long firstSlot;
    private final long secondSlot;
    private final long rowBytes;
    private final AtomicLong firstDiverged = new AtomicLong(Long.MAX_VALUE);

    public SparseStep(Gradients gradients, Kernel kernel, TableSettings settings) {
        this.batch = gradients.batch;
        this.gradients = gradients;
        this.kernel = kernel;
        RowLayout layout = settings.layout();
        weightBytes = layout.weightBytes();
        firstSlot = layout.offset(1);
        secondSlot = layout.offset(2);
        rowBytes = layout.rowBytes();
    }

    /** Takes the step, and returns the first key that had a value held back. */
    public OptionalLong run() {
        gradients.prefetch();
        int atOnce = Prefetch.rowsAtOnce(rowBytes);
        Parallel.forEach(batch.uniques(), RowStore.GRAIN, (from, to) -> {
            for (long first = from; first < to; first += atOnce) {
                int count = (int) Math.min(atOnce, to - first);
                long sums = gradients.sums(first, count);
                Prefetch.rows(batch.rows.at(first), count, 0, rowBytes);
                update(first, count, sums);
            }
        });
        long unique = firstDiverged.get();
        return unique == Long.MAX_VALUE ? OptionalLong.empty() : OptionalLong.of(batch.key(unique));
    }

    private void update(long first, int count, long sums) {
        for (int i = 0; i < count; i++) {
            long row = batch.rows.get(first + i);
            long gradient = Memory.getLong(sums + (long) i * Long.BYTES);
            if (row != KeyBatch.NO_ROW
                    && !kernel.apply(row, gradient, row + firstSlot, row + secondSlot, weightBytes)) {
                firstDiverged.accumulateAndGet(first + i, Math::min);
            }
        }
    }
}
