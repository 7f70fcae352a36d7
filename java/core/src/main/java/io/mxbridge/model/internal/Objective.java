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
        Arrays.fill(gradients, 0, batch.distinct() * width(), 0);
        double[] sums = new double[factors];
        for (int row = 0; row < batch.size(); row++) {
            predictions[row] = label.prediction(output(batch, row, rows, sums));
            float slope = (float) label.slope(predictions[row], batch.labels[row]);
            gradients[Batch.BIAS] += slope;
            addGradients(batch, row, rows, sums, slope, gradients);
        }
        Arrays.fill(gradients, Batch.MISSING * width(), (Batch.MISSING + 1) * width(), 0);
    }

    void predict(Batch batch, float[] rows, double[] predictions) {
        double[] sums = new double[factors];
        for (int row = 0; row < batch.size(); row++) {
            predictions[row] = label.prediction(output(batch, row, rows, sums));
        }
    }

    /** Leaves {@code Σ v·x} in {@code sums}, for the gradients. */
    private double output(Batch batch, int row, float[] rows, double[] sums) {
        Arrays.fill(sums, 0);
        double linear = rows[Batch.BIAS];
        double pairs = 0;
        for (int at = row * batch.fields, end = at + batch.fields; at < end; at++) {
            int start = batch.positions[at] * width();
            double value = batch.values == null ? 1 : batch.values[at];
            linear += rows[start] * value;
            for (int factor = 0; factor < factors; factor++) {
                // Each field against those before it: the same sum of pairs, with nothing large to cancel.
                double term = rows[start + 1 + factor] * value;
                pairs += sums[factor] * term;
                sums[factor] += term;
            }
        }
        return (float) (linear + pairs);
    }

    private void addGradients(Batch batch, int row, float[] rows, double[] sums, float slope, float[] gradients) {
        float decay = (float) l2;
        float factorDecay = (float) factorL2;
        for (int at = row * batch.fields, end = at + batch.fields; at < end; at++) {
            int start = batch.positions[at] * width();
            float value = batch.values == null ? 1 : batch.values[at];
            float scaled = slope * value;
            gradients[start] += scaled + decay * rows[start];
            for (int factor = 0; factor < factors; factor++) {
                float own = rows[start + 1 + factor];
                gradients[start + 1 + factor] += scaled * (float) (sums[factor] - own * value) + factorDecay * own;
            }
        }
    }
}
