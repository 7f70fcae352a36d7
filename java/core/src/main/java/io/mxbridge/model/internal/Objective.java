package io.mxbridge.model.internal;

import java.io.Serializable;
import java.util.Arrays;

/**
 * The arithmetic of a factorization machine, as pure functions of a batch and the rows of its keys.
 *
 * <p>A row is {@code [w | v]}, and {@code output = bias + Σ w·x + ½·(|Σ v·x|² − Σ |v·x|²)}. A weight's penalty is
 * {@code ½·l2·w²} for each time that its key occurs, so the gradients of a batch are the sum of those of its parts.
 * Sums over fields are in double precision and then rounded, which keeps the order of the columns out of the result.
 */
public record Objective(Label label, int factors, double l2, double factorL2) implements Serializable {
    /** The floats in a row. */
    public int width() {
        return 1 + factors;
    }

    /**
     * Computes the gradients, summed over the batch, and returns the summed log loss or squared error.
     *
     * @param rows a row for each of {@link Batch#keys()}
     * @param gradients overwritten, in the layout of {@code rows}
     */
    public double gradients(Batch batch, float[] rows, float[] gradients) {
        batch.requireLabels();
        double[] predictions = new double[batch.size()];
        gradients(batch, rows, gradients, predictions);
        double loss = 0;
        for (int row = 0; row < predictions.length; row++) {
            loss += label.loss(predictions[row], batch.labels[row]);
        }
        return loss;
    }

    void gradients(Batch batch, float[] rows, float[] gradients, double[] predictions) {
        double[] sums = predict(batch, rows, predictions);
        Arrays.fill(gradients, 0, batch.distinct() * width(), 0);
        float[] slopes = new float[batch.size()];
        for (int row = 0; row < slopes.length; row++) {
            slopes[row] = (float) label.slope(predictions[row], batch.labels[row]);
            gradients[Batch.BIAS] += slopes[row];
        }
        for (int field = 0; field < batch.positions.length; field++) {
            addLinearGradients(batch.positions[field], batch.values[field], rows, slopes, gradients);
            if (factors > 0) {
                addFactorGradients(batch.positions[field], batch.values[field], rows, slopes, sums, gradients);
            }
        }
        Arrays.fill(gradients, Batch.MISSING * width(), (Batch.MISSING + 1) * width(), 0);
    }

    /** Writes the predictions, and returns each row's {@code Σ v·x}, which the gradients need. */
    double[] predict(Batch batch, float[] rows, double[] predictions) {
        double[] outputs = new double[batch.size()];
        double[] sums = new double[outputs.length * factors];
        for (int field = 0; field < batch.positions.length; field++) {
            addLinearTerms(batch.positions[field], batch.values[field], rows, outputs);
            if (factors > 0) {
                addPairs(batch.positions[field], batch.values[field], rows, sums, outputs);
            }
        }
        for (int row = 0; row < outputs.length; row++) {
            predictions[row] = label.prediction((float) (rows[Batch.BIAS] + outputs[row]));
        }
        return sums;
    }

    private void addLinearTerms(int[] positions, float[] values, float[] rows, double[] outputs) {
        for (int row = 0; row < outputs.length; row++) {
            outputs[row] += (double) rows[positions[row] * width()] * value(values, row);
        }
    }

    /** Each field against the sum of those before it: the same pairs as the formula's, with nothing large to cancel. */
    private void addPairs(int[] positions, float[] values, float[] rows, double[] sums, double[] outputs) {
        for (int row = 0; row < outputs.length; row++) {
            int start = positions[row] * width() + 1;
            double value = value(values, row);
            double pairs = 0;
            for (int factor = 0; factor < factors; factor++) {
                double term = rows[start + factor] * value;
                pairs += sums[row * factors + factor] * term;
                sums[row * factors + factor] += term;
            }
            outputs[row] += pairs;
        }
    }

    private void addLinearGradients(int[] positions, float[] values, float[] rows, float[] slopes, float[] gradients) {
        if (values == null && l2 == 0) { // the usual case, in half the instructions
            for (int row = 0; row < slopes.length; row++) {
                gradients[positions[row] * width()] += slopes[row];
            }
            return;
        }
        float decay = (float) l2;
        for (int row = 0; row < slopes.length; row++) {
            int at = positions[row] * width();
            gradients[at] += slopes[row] * value(values, row) + decay * rows[at];
        }
    }

    private void addFactorGradients(
            int[] positions, float[] values, float[] rows, float[] slopes, double[] sums, float[] gradients) {
        float decay = (float) factorL2;
        for (int row = 0; row < slopes.length; row++) {
            int start = positions[row] * width() + 1;
            float value = value(values, row);
            float scaled = slopes[row] * value;
            for (int factor = 0; factor < factors; factor++) {
                float own = rows[start + factor];
                float others = (float) (sums[row * factors + factor] - (double) own * value);
                gradients[start + factor] += scaled * others + decay * own;
            }
        }
    }

    private static float value(float[] values, int row) {
        return values == null ? 1 : values[row];
    }
}
