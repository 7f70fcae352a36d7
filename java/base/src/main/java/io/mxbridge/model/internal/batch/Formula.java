package io.mxbridge.model.internal.batch;

import io.mxbridge.model.internal.exchange.Outputs;
import io.mxbridge.model.internal.schema.Label;

/**
 * A factorization machine's score, as pure functions of a batch and the rows of its keys. Training and serving both use
 * this one, so they agree to the bit.
 *
 * <p>A row is {@code [w | v]}, and {@code output = bias + Σ w·x + ½·(|Σ v·x|² − Σ |v·x|²)}. Sums over fields are in double
 * precision and then rounded, which keeps the order of the columns out of the result.
 */
public record Formula(Label label, int factors) {
    /** The floats in a row. */
    public int width() {
        return 1 + factors;
    }

    /** The floats in the rows of this many keys. */
    public int floats(int keys) {
        long floats = (long) keys * width();
        if (floats > 1 << 30) {
            throw new IllegalArgumentException("a batch has at most 2^30 weights, got " + floats + ": use fewer rows");
        }
        return (int) floats;
    }

    /** What some keys give each row, given a row of weights for each of them. */
    public Outputs outputs(SparseRows features, float[] rows) {
        double[] terms = new double[features.size()];
        double[] sums = new double[terms.length * factors];
        for (Lane lane : features.lanes()) {
            addLinearTerms(lane, rows, terms);
            if (factors > 0) {
                addPairs(lane, rows, sums, terms);
            }
        }
        for (int row = 0; row < terms.length; row++) {
            terms[row] += rows[Batch.BIAS];
        }
        return new Outputs(terms, sums);
    }

    /** Writes each row's number or probability, once the outputs of all keys are in. */
    public void predict(Outputs outputs, double[] predictions) {
        for (int row = 0; row < outputs.terms().length; row++) {
            predictions[row] = label.prediction(outputs.output(row));
        }
    }

    /**
     * For each row: a number for each field and then the base, which sum to its logit or its predicted number. A field
     * gets its own linear terms and half of every pair that it is in, which is its Shapley value when an absent field adds
     * nothing.
     */
    public double[] explain(Batch batch, float[] rows) {
        double[] sums = outputs(batch.features(), rows).factorSums();
        int parts = batch.schema().fields().size() + 1;
        double[] shares = new double[Math.multiplyExact(batch.size(), parts)];
        for (Lane lane : batch.features().lanes()) {
            for (int entry = 0; entry < lane.size; entry++) {
                int row = lane.row(entry);
                int start = lane.positions[entry] * width();
                double share = (double) rows[start] * lane.value(entry);
                for (int factor = 0; factor < factors; factor++) {
                    double own = (double) rows[start + 1 + factor] * lane.value(entry);
                    share += own * (sums[row * factors + factor] - own) / 2;
                }
                shares[row * parts + lane.field] += label.scale() * share;
            }
        }
        for (int row = 0; row < batch.size(); row++) {
            shares[(row + 1) * parts - 1] = label.center() + label.scale() * rows[Batch.BIAS];
        }
        return shares;
    }

    private void addLinearTerms(Lane lane, float[] rows, double[] outputs) {
        int[] positions = lane.positions;
        if (lane.isPlain()) { // the usual case, in half the instructions
            for (int row = 0; row < outputs.length; row++) {
                outputs[row] += rows[positions[row] * width()];
            }
            return;
        }
        for (int entry = 0; entry < lane.size; entry++) {
            outputs[lane.row(entry)] += (double) rows[positions[entry] * width()] * lane.value(entry);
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
}
