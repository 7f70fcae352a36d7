package io.mxbridge.model.internal;

import io.mxbridge.model.internal.schema.Label;
import java.io.Serializable;
import java.util.Arrays;

/**
 * The arithmetic of a factorization machine, as pure functions of a batch and the rows of its keys.
 *
 * <p>A row is {@code [w | v]}, and {@code output = bias + Σ w·x + ½·(|Σ v·x|² − Σ |v·x|²)}. A weight's penalty is
 * {@code ½·l2·w²} for each time that its key occurs, so the gradients of a batch are the sum of those of its parts. A
 * row's weight multiplies its loss and its penalties.
 * Sums over fields are in double precision and then rounded, which keeps the order of the columns out of the result.
 *
 * @param robust whether a row counts for less when a value or its label is more than {@link ScaleTracker#FAR} deviations out
 * @param limited whether the {@link BatchSums} include what a {@link StepLimiter} needs
 */
public record Objective(Label label, int factors, double l2, double factorL2, boolean robust, boolean limited)
        implements Serializable {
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
        batch.requireLabels();
        double[] sums = predict(batch, rows, predictions);
        float[] weights = rowWeights(batch);
        double reach = robust && !label.binary() ? ScaleTracker.FAR * label.scale() : Double.POSITIVE_INFINITY;
        float[] slopes = new float[batch.size()];
        for (int row = 0; row < slopes.length; row++) {
            double target = batch.labels[row];
            if (Math.abs(target - label.center()) > reach) {
                target = label.center() + Math.copySign(reach, target - label.center());
            }
            // The prediction of a row that counts for nothing may be infinite.
            slopes[row] = weights[row] == 0 ? 0 : (float) (weights[row] * label.slope(predictions[row], target));
        }
        sumGradients(batch, rows, sums, slopes, gradients);
        return new BatchSums(gradients, limited ? BatchStatistics.measure(batch, weights, slopes, sums) : new float[0]);
    }

    /** The summed log loss or squared error of a batch's predictions. */
    public double loss(Batch batch, double[] predictions) {
        double loss = 0;
        for (int row = 0; row < batch.size(); row++) {
            loss += batch.weights[row] * label.loss(predictions[row], batch.labels[row]);
        }
        return loss;
    }

    Objective withLabel(Label scaled) {
        return new Objective(scaled, factors, l2, factorL2, robust, limited);
    }

    /** A row's pull on a weight grows with the square of its value, so beyond the limit it is divided by that. */
    private float[] rowWeights(Batch batch) {
        float[] weights = Arrays.copyOf(batch.weights, batch.size());
        for (Lane lane : batch.lanes) {
            for (int entry = 0; robust && lane.unbounded && entry < lane.size; entry++) {
                float value = lane.values[entry];
                if (Math.abs(value) > ScaleTracker.FAR) {
                    weights[lane.row(entry)] *= (float) (ScaleTracker.FAR * ScaleTracker.FAR / value / value);
                }
            }
        }
        return weights;
    }

    private void sumGradients(Batch batch, float[] rows, double[] sums, float[] slopes, float[] gradients) {
        Arrays.fill(gradients, 0, batch.distinct() * width(), 0);
        for (float slope : slopes) {
            gradients[Batch.BIAS] += slope;
        }
        for (Lane lane : batch.lanes) {
            addLinearGradients(lane, batch.weights, rows, slopes, gradients);
            if (factors > 0) {
                addFactorGradients(lane, batch.weights, rows, slopes, sums, gradients);
            }
        }
        Arrays.fill(gradients, Batch.MISSING * width(), (Batch.MISSING + 1) * width(), 0);
    }

    /** Writes the predictions, and returns each row's {@code Σ v·x}, which the gradients need. */
    double[] predict(Batch batch, float[] rows, double[] predictions) {
        double[] outputs = new double[batch.size()];
        double[] sums = new double[outputs.length * factors];
        for (Lane lane : batch.lanes) {
            addLinearTerms(lane, rows, outputs);
            if (factors > 0) {
                addPairs(lane, rows, sums, outputs);
            }
        }
        for (int row = 0; row < outputs.length; row++) {
            predictions[row] = label.prediction((float) (rows[Batch.BIAS] + outputs[row]));
        }
        return sums;
    }

    private void addLinearTerms(Lane lane, float[] rows, double[] outputs) {
        int[] positions = lane.positions;
        if (lane.values == null) { // the usual case, in half the instructions
            for (int row = 0; row < outputs.length; row++) {
                outputs[row] += rows[positions[row] * width()];
            }
            return;
        }
        for (int entry = 0; entry < lane.size; entry++) {
            outputs[lane.row(entry)] += (double) rows[positions[entry] * width()] * lane.values[entry];
        }
    }

    /** Each entry against the sum of those before it: the same pairs as the formula's, with nothing large to cancel. */
    private void addPairs(Lane lane, float[] rows, double[] sums, double[] outputs) {
        for (int entry = 0; entry < lane.size; entry++) {
            int row = lane.row(entry);
            int start = lane.positions[entry] * width() + 1;
            double value = lane.value(entry);
            double pairs = 0;
            for (int factor = 0; factor < factors; factor++) {
                double term = rows[start + factor] * value;
                pairs += sums[row * factors + factor] * term;
                sums[row * factors + factor] += term;
            }
            outputs[row] += pairs;
        }
    }

    private void addLinearGradients(Lane lane, float[] weights, float[] rows, float[] slopes, float[] gradients) {
        int[] positions = lane.positions;
        if (lane.values == null && l2 == 0) { // the usual case, in half the instructions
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
