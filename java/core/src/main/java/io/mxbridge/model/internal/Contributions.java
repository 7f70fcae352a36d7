package io.mxbridge.model.internal;

import io.mxbridge.model.internal.schema.Label;

/**
 * Splits each row's score among its fields. A field gets its own linear terms and half of every pair that it is in, which
 * is its Shapley value when an absent field adds nothing.
 */
final class Contributions {
    private Contributions() {}

    /** For each row: a number for each field and then the base, which sum to its logit or its predicted number. */
    static double[] of(Batch batch, float[] rows, Objective objective) {
        double[] sums = objective.outputs(batch.features(), rows).factorSums();
        int factors = objective.factors();
        int width = batch.schema().fields().size() + 1;
        Label label = objective.label();
        double[] shares = new double[Math.multiplyExact(batch.size(), width)];
        for (Lane lane : batch.lanes) {
            for (int entry = 0; entry < lane.size; entry++) {
                int row = lane.row(entry);
                int start = lane.positions[entry] * objective.width();
                double share = (double) rows[start] * lane.value(entry);
                for (int factor = 0; factor < factors; factor++) {
                    double own = (double) rows[start + 1 + factor] * lane.value(entry);
                    share += own * (sums[row * factors + factor] - own) / 2;
                }
                shares[row * width + lane.field] += label.scale() * share;
            }
        }
        for (int row = 0; row < batch.size(); row++) {
            shares[(row + 1) * width - 1] = label.center() + label.scale() * rows[Batch.BIAS];
        }
        return shares;
    }
}
