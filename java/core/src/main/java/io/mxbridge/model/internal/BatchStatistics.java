package io.mxbridge.model.internal;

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

    BatchStatistics(float[] values, long[] keys) {
        this.values = values;
        bias = Longs.indexOf(keys, Schema.BIAS);
        missing = Longs.indexOf(keys, Schema.MISSING);
    }

    /**
     * Measures a batch.
     *
     * @param weights how much each row counts
     * @param slopes of the loss by each row's output, times its weight
     * @param factorSums each row's {@code Σ v·x}
     */
    static float[] measure(Batch batch, float[] weights, float[] slopes, double[] factorSums) {
        float[] values = new float[batch.distinct() * WIDTH];
        for (Lane lane : batch.lanes) {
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
        int fields = batch.schema().width();
        double overlap = fields <= StepLimiter.NARROW ? fields : overlap(batch, weights, slopes, values, rows);
        values[Batch.BIAS * WIDTH] = (float) rows;
        values[Batch.BIAS * WIDTH + 1] = (float) squaredSlopes;
        values[Batch.MISSING * WIDTH] = (float) (overlap * rows);
        values[Batch.MISSING * WIDTH + 1] = (float) squaredSums;
        return values;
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
     * Tries a step such as Adagrad's out on the batch, less its mean slope. Returns how far the outputs move about their
     * mean, squared, over how far they would if no two fields moved together.
     */
    private static double overlap(Batch batch, float[] weights, float[] slopes, float[] values, double rows) {
        double mean = 0;
        for (float slope : slopes) {
            mean += slope / rows;
        }
        double[] steps = new double[batch.distinct()];
        for (Lane lane : batch.lanes) {
            for (int entry = 0; entry < lane.size; entry++) {
                int row = lane.row(entry);
                steps[lane.positions[entry]] += (slopes[row] - mean * weights[row]) * lane.value(entry);
            }
        }
        Arrays.fill(steps, 0, Batch.MISSING + 1, 0);
        double apart = 0;
        for (int key = Batch.MISSING + 1; key < steps.length; key++) {
            apart += steps[key] * steps[key];
            steps[key] = values[key * WIDTH + 1] > 0 ? steps[key] / Math.sqrt(values[key * WIDTH + 1]) : 0;
        }
        double[] moves = new double[slopes.length];
        for (Lane lane : batch.lanes) {
            for (int entry = 0; entry < lane.size; entry++) {
                moves[lane.row(entry)] += steps[lane.positions[entry]] * lane.value(entry);
            }
        }
        double sum = 0;
        double squares = 0;
        for (int row = 0; row < moves.length; row++) {
            sum += weights[row] * moves[row];
            squares += weights[row] * moves[row] * moves[row];
        }
        int fields = batch.schema().width();
        // One row, or rows that are alike, leave nothing but rounding errors to go by.
        boolean measurable = apart > 1e-9 * mean * mean * rows * fields;
        return measurable ? Math.min((squares - sum * sum / rows) / apart, fields) : fields;
    }
}
