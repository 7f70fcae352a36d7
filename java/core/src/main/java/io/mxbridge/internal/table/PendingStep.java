package io.mxbridge.internal.table;

import io.mxbridge.internal.Ranges;
import io.mxbridge.internal.kernel.Kernel;
import io.mxbridge.internal.table.batch.Feature;
import io.mxbridge.internal.table.batch.FeatureRows;
import io.mxbridge.internal.table.batch.JaggedBatch;
import io.mxbridge.internal.table.rows.AccessMode;
import io.mxbridge.table.DivergenceException;
import java.util.ArrayList;
import java.util.List;

/**
 * One step of some tables, from their pending gradients. It never inserts a key: that was the lookup's to decide, so a
 * step that has passed its {@link #check} cannot be refused for want of room.
 */
public final class PendingStep implements AutoCloseable {
    private final List<PendingGradient> gradients = new ArrayList<>();
    private final List<Kernel> kernels = new ArrayList<>();
    private final GroupEngine group;
    private final JaggedBatch batch;
    private final FeatureRows[] rows;

    /**
     * Takes in the tables that have a gradient.
     *
     * @param names for messages
     * @param rates each table's learning rate or, if it has a schedule, what to multiply that by
     */
    public PendingStep(PendingGradient[] all, String[] names, double[] rates) {
        List<Feature> features = new ArrayList<>();
        for (int at = 0; at < all.length; at++) {
            if (all[at].isPresent()) {
                all[at].settle();
                features.add(all[at].asFeature(names[at], gradients.size()));
                gradients.add(all[at]);
                kernels.add(kernel(all[at].table, rates[at]));
            }
        }
        group = new GroupEngine(gradients.stream().map(each -> each.table).toList());
        batch = group.distinctBatch(features.toArray(Feature[]::new));
        for (int at = 0; at < gradients.size(); at++) {
            gradients.get(at).resolution.copyTo(batch.table(at).keys);
        }
        rows = group.apart(
                batch, gradients.stream().mapToLong(PendingGradient::sums).toArray());
    }

    /** Refuses what {@link #apply} would, and changes nothing. */
    public void check() {
        group.checked(batch, rows);
    }

    /** Takes the step, which uses the gradients up. If it is refused they remain. */
    public void apply() {
        try {
            group.step(batch, rows, kernels::get, table -> AccessMode.UPDATE_ADMITTED);
        } catch (DivergenceException e) {
            gradients.forEach(PendingGradient::clear);
            throw e;
        }
        gradients.forEach(PendingGradient::clear);
    }

    @Override
    public void close() {
        batch.close();
    }

    private static Kernel kernel(TableEngine table, double rate) {
        double schedule = table.settings().optimizer().isScheduled() ? table.nextRate() : 1;
        return table.kernelAt(Ranges.closed("learning_rate", rate * schedule, 0, 10));
    }
}
