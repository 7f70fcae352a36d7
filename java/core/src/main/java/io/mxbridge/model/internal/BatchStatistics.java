package io.mxbridge.model.internal;

import io.mxbridge.model.internal.batch.Batch;
import io.mxbridge.model.internal.batch.Lane;
import io.mxbridge.model.internal.batch.SparseRows;
import io.mxbridge.model.internal.exchange.Residuals;
import io.mxbridge.model.internal.schema.Schema;
import java.util.Arrays;
import org.nd4j.shade.guava.primitives.Longs;

/**
 * How strongly a batch's outputs answer to its keys' weights, from which a {@link StepLimiter} works out a safe step.
 *
 * <p>Each key has two sums over its rows, {@code Σx} and {@code Σx²}. The bias needs only one and the key of missing
 * values neither, so their spare places carry the sums over the whole batch, and Spark adds them up like any other.
 */
final class BatchStatistics {
    /** The floats of a key. */
    static final int WIDTH = 2;

    private final float[] values;
    private final int bias;
    private final int missing;

    /** For keys in any order. */
    BatchStatistics(float[] values, long[] keys) {
        this(values, Longs.indexOf(keys, Schema.BIAS), Longs.indexOf(keys, Schema.MISSING));
    }

    private BatchStatistics(float[] values, int bias, int missing) {
        this.values = values;
        this.bias = bias;
        this.missing = missing;
    }

    /** The values of a batch whose keys are all in one place. */
    static float[] ofAllKeys(SparseRows features, Residuals residuals) {
        BatchStatistics statistics = measure(features, residuals);
        if (needsTrial(features)) {
            statistics.takeTrial(statistics.trial(features, residuals), features.width(), residuals);
        }
        return statistics.values;
    }

    /** Measures a shard's keys. Every field is taken to overlap, until {@link #takeTrial} says otherwise. */
    static BatchStatistics measure(SparseRows features, Residuals residuals) {
        float[] weights = residuals.pulls();
        float[] slopes = residuals.slopes();
        double[] factorSums = residuals.factorSums();
        float[] values = new float[features.distinct() * WIDTH];
        for (Lane lane : features.lanes()) {
            for (int entry = 0; entry < lane.size; entry++) {
                int at = lane.positions[entry] * WIDTH;
                float value = lane.value(entry);
                values[at] += weights[lane.row(entry)] * value;
                values[at + 1] += weights[lane.row(entry)] * value * value;
            }
        }
        int factors = factorSums.length / Math.max(weights.length, 1);
        double rows = 0;
        double squaredSlopes = 0;
        double squaredSums = 0;
        for (int row = 0; row < weights.length; row++) {
            rows += weights[row];
            squaredSlopes += slopes[row] * slopes[row];
            for (int at = row * factors; at < (row + 1) * factors; at++) {
                squaredSums += weights[row] * factorSums[at] * factorSums[at];
            }
        }
        values[Batch.BIAS * WIDTH] = (float) rows;
        values[Batch.BIAS * WIDTH + 1] = (float) squaredSlopes;
        values[Batch.MISSING * WIDTH] = (float) (features.width() * rows);
        values[Batch.MISSING * WIDTH + 1] = (float) squaredSums;
        return new BatchStatistics(values, Batch.BIAS, Batch.MISSING);
    }

    /** Whether the overlap is worth measuring. */
    static boolean needsTrial(SparseRows features) {
        return features.width() > StepLimiter.NARROW;
    }

    /** The position of the bias among the keys. */
    int bias() {
        return bias;
    }

    /** {@code Σx}, which for a category is its count. */
    double total(int key) {
        return key == missing ? 0 : values[key * WIDTH];
    }

    /** {@code Σx²}. */
    double squares(int key) {
        return key == missing || key == bias ? total(key) : values[key * WIDTH + 1];
    }

    double rows() {
        return Math.max(total(bias), 1);
    }

    double squaredSlopes() {
        return Math.max(values[bias * WIDTH + 1], 0);
    }

    /** How many fields move an output together: 1 if they are independent, and all of them if they are copies. */
    double overlap() {
        return Math.max(values[missing * WIDTH] / rows(), 1);
    }

    /** The mean of {@code |Σ v·x|²}, which is to a factor what {@code x²} is to a linear weight. */
    double squaredFactorSum() {
        return Math.max(values[missing * WIDTH + 1] / rows(), 0);
    }

    /**
     * Tries a step such as Adagrad's out on a shard's keys, less its mean slope. Returns how far each output moves, and
     * then how far they all would, squared, if no two fields moved together. Those of shards add up.
     */
    double[] trial(SparseRows features, Residuals residuals) {
        float[] slopes = residuals.slopes();
        float[] weights = residuals.pulls();
        double mean = meanSlope(residuals);
        double[] steps = new double[features.distinct()];
        for (Lane lane : features.lanes()) {
            for (int entry = 0; entry < lane.size; entry++) {
                int row = lane.row(entry);
                steps[lane.positions[entry]] += (slopes[row] - mean * weights[row]) * lane.value(entry);
            }
        }
        Arrays.fill(steps, 0, Batch.MISSING + 1, 0);
        double[] moves = new double[slopes.length + 1];
        for (int key = Batch.MISSING + 1; key < steps.length; key++) {
            moves[slopes.length] += steps[key] * steps[key];
            steps[key] = values[key * WIDTH + 1] > 0 ? steps[key] / Math.sqrt(values[key * WIDTH + 1]) : 0;
        }
        for (Lane lane : features.lanes()) {
            for (int entry = 0; entry < lane.size; entry++) {
                moves[lane.row(entry)] += steps[lane.positions[entry]] * lane.value(entry);
            }
        }
        return moves;
    }

    /** Sets the overlap from the {@link #trial}s of all shards: how far the outputs move about their mean, over that. */
    void takeTrial(double[] moves, int fields, Residuals residuals) {
        float[] weights = residuals.pulls();
        double sum = 0;
        double squares = 0;
        for (int row = 0; row < weights.length; row++) {
            sum += weights[row] * moves[row];
            squares += weights[row] * moves[row] * moves[row];
        }
        double apart = moves[weights.length];
        double rows = rowsOf(residuals);
        double mean = meanSlope(residuals);
        // One row, or rows that are alike, leave nothing but rounding errors to go by.
        if (apart > 1e-9 * mean * mean * rows * fields) {
            values[missing * WIDTH] = (float) (Math.min((squares - sum * sum / rows) / apart, fields) * rows);
        }
    }

    private static double rowsOf(Residuals residuals) {
        double rows = 0;
        for (float weight : residuals.pulls()) {
            rows += weight;
        }
        return rows;
    }

    private static double meanSlope(Residuals residuals) {
        double rows = rowsOf(residuals);
        double mean = 0;
        for (float slope : residuals.slopes()) {
            mean += slope / rows;
        }
        return mean;
    }
}
