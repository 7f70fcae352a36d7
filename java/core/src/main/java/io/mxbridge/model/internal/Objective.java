package io.mxbridge.model.internal;

import io.mxbridge.model.internal.batch.Batch;
import io.mxbridge.model.internal.batch.Formula;
import io.mxbridge.model.internal.batch.Lane;
import io.mxbridge.model.internal.batch.SparseRows;
import io.mxbridge.model.internal.exchange.Outputs;
import io.mxbridge.model.internal.exchange.Residuals;
import io.mxbridge.model.internal.exchange.Targets;
import io.mxbridge.model.internal.schema.Label;
import java.io.Serializable;
import java.util.Arrays;

/**
 * The loss of a {@link Formula} and its gradients, as pure functions of a batch and the rows of its keys.
 *
 * <p>A weight's penalty is {@code ½·l2·w²} for each time that its key occurs, so the gradients of a batch are the sum of
 * those of its parts. A row's weight multiplies its loss and its penalties.
 *
 * <p>Where keys are split into shards, each works out its {@link Outputs}, their sum gives the {@link Residuals}, and from
 * those each works out its own gradients.
 *
 * @param robust whether a row counts for less when a value or its label is more than {@link ScaleTracker#FAR} deviations out
 * @param limited whether the {@link BatchSums} include what a {@link StepLimiter} needs
 */
public record Objective(Label label, int factors, double l2, double factorL2, boolean robust, boolean limited)
        implements Serializable {
    public Formula formula() {
        return new Formula(label, factors);
    }

    /** The floats in a row. */
    public int width() {
        return 1 + factors;
    }

    /** The floats of a key in {@link BatchSums#statistics}. */
    public int statisticsWidth() {
        return limited ? BatchStatistics.WIDTH : 0;
    }

    /**
     * Sums the gradients over a batch, and writes its predictions.
     *
     * @param rows a row for each of {@link Batch#keys()}
     * @param gradients overwritten, in the layout of {@code rows}, and returned among the sums
     */
    public BatchSums sums(Batch batch, float[] rows, float[] gradients, double[] predictions) {
        SparseRows features = batch.features();
        Residuals residuals = residuals(formula().outputs(features, rows), targets(batch), predictions);
        sumGradients(features, rows, residuals, gradients);
        return new BatchSums(gradients, limited ? BatchStatistics.ofAllKeys(features, residuals) : new float[0]);
    }

    /** What a batch's outputs should be, and how much each counts. */
    public Targets targets(Batch batch) {
        batch.requireLabels();
        return new Targets(batch.labels(), batch.weights(), pulls(batch));
    }

    /** Compares the outputs of all shards together with their targets, and writes the predictions. */
    public Residuals residuals(Outputs outputs, Targets targets, double[] predictions) {
        formula().predict(outputs, predictions);
        float[] pulls = targets.pulls();
        double reach = robust && !label.binary() ? ScaleTracker.FAR * label.scale() : Double.POSITIVE_INFINITY;
        float[] slopes = new float[pulls.length];
        for (int row = 0; row < slopes.length; row++) {
            double target = targets.labels()[row];
            if (Math.abs(target - label.center()) > reach) {
                target = label.center() + Math.copySign(reach, target - label.center());
            }
            // The prediction of a row that counts for nothing may be infinite.
            slopes[row] = pulls[row] == 0 ? 0 : (float) (pulls[row] * label.slope(predictions[row], target));
        }
        return new Residuals(slopes, targets.weights(), pulls, outputs.factorSums());
    }

    /** The summed log loss or squared error of a batch's predictions. */
    public double loss(Targets targets, double[] predictions) {
        double loss = 0;
        for (int row = 0; row < targets.size(); row++) {
            loss += targets.weights()[row] * label.loss(predictions[row], targets.labels()[row]);
        }
        return loss;
    }

    /** The same for a whole batch. */
    public double loss(Batch batch, double[] predictions) {
        return loss(targets(batch), predictions);
    }

    Objective withLabel(Label scaled) {
        return new Objective(scaled, factors, l2, factorL2, robust, limited);
    }

    /** A row's pull on a weight grows with the square of its value, so beyond the limit it is divided by that. */
    private float[] pulls(Batch batch) {
        float[] weights = Arrays.copyOf(batch.weights(), batch.size());
        for (Lane lane : batch.features().lanes()) {
            for (int entry = 0; robust && lane.unbounded && entry < lane.size; entry++) {
                float value = lane.values[entry];
                if (Math.abs(value) > ScaleTracker.FAR) {
                    weights[lane.row(entry)] *= (float) (ScaleTracker.FAR * ScaleTracker.FAR / value / value);
                }
            }
        }
        return weights;
    }

    /** Overwrites {@code gradients}, in the layout of {@code rows}. */
    void sumGradients(SparseRows features, float[] rows, Residuals residuals, float[] gradients) {
        float[] slopes = residuals.slopes();
        Arrays.fill(gradients, 0, features.distinct() * width(), 0);
        for (float slope : slopes) {
            gradients[Batch.BIAS] += slope;
        }
        for (Lane lane : features.lanes()) {
            addLinearGradients(lane, residuals.weights(), rows, slopes, gradients);
            if (factors > 0) {
                addFactorGradients(lane, residuals.weights(), rows, slopes, residuals.factorSums(), gradients);
            }
        }
        Arrays.fill(gradients, Batch.MISSING * width(), (Batch.MISSING + 1) * width(), 0);
    }

    private void addLinearGradients(Lane lane, float[] weights, float[] rows, float[] slopes, float[] gradients) {
        int[] positions = lane.positions;
        if (lane.isPlain() && l2 == 0) { // the usual case, in half the instructions
            for (int row = 0; row < slopes.length; row++) {
                gradients[positions[row] * width()] += slopes[row];
            }
            return;
        }
        for (int entry = 0; entry < lane.size; entry++) {
            int row = lane.row(entry);
            int at = positions[entry] * width();
            gradients[at] += slopes[row] * lane.value(entry) + (float) l2 * weights[row] * rows[at];
        }
    }

    private void addFactorGradients(
            Lane lane, float[] weights, float[] rows, float[] slopes, double[] sums, float[] gradients) {
        for (int entry = 0; entry < lane.size; entry++) {
            int row = lane.row(entry);
            int start = lane.positions[entry] * width() + 1;
            float value = lane.value(entry);
            float scaled = slopes[row] * value;
            float decay = (float) factorL2 * weights[row];
            for (int factor = 0; factor < factors; factor++) {
                float own = rows[start + factor];
                float others = (float) (sums[row * factors + factor] - (double) own * value);
                gradients[start + factor] += scaled * others + decay * own;
            }
        }
    }
}
