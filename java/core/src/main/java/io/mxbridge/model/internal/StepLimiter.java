package io.mxbridge.model.internal;

import io.mxbridge.model.internal.schema.Field;
import io.mxbridge.model.internal.schema.Schema;
import io.mxbridge.optim.MxLazyAdam;
import io.mxbridge.optim.MxLazyAdamByAddress;
import io.mxbridge.optim.MxLazyAdamW;
import io.mxbridge.optim.MxOptimizer;
import io.mxbridge.table.EmbeddingTable;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.nd4j.shade.guava.primitives.Booleans;

/**
 * Shortens the steps of optimizers whose rate was left open, so that no width or batch size makes them overshoot.
 *
 * <p>A rate bounds how far one weight moves, but an output moves by the sum over its fields. No fixed rate suits both
 * copies of one column, whose moves add up, and independent columns, whose moves cancel. So the gradients are rewritten
 * by the batch's {@link BatchStatistics}. Where a weight moves by {@code d·g} and the loss has the curvature {@code h}:
 *
 * <ol>
 *   <li>Every field would correct the batch's mean error at once, so each keeps only {@code overlap / fields} of it.
 *   <li>No weight takes more than its share of a Newton step: {@code d·h·Σx²·overlap ≤ 1}. Rare keys keep their rate.
 *   <li>A step fits the share {@code h·Σd·g² / Σslope²} of the batch's errors, noise included. That is held to
 *       {@code √(keys / rows seen)}, and to a fifth. For a batch of one row this is normalised LMS.
 * </ol>
 *
 * <p>Adam ignores the size of its gradients, so its rate falls with the width instead.
 */
final class StepLimiter {
    /** Up to this many fields, the rates of Ftrl, Adagrad and Adam bound a step well enough, at no cost. */
    static final int NARROW = 32;

    /** The same for factors, whose moves multiply: they overshoot as soon as each has several partners. */
    private static final int ONE_PAIR = 2;

    private static final double LARGEST_SHARE = 0.2;
    /** How far a step of Adam may move an output. Its momentum carries on for about ten steps. */
    private static final double ADAM_REACH = 0.25;
    /** Added to a batch's squared slopes, so that a few easy rows cannot pass for a flat loss. */
    private static final double DOUBT = 16;

    /** What is left of the factors' rate once half the fields are curves. Knots are in so many rows that noise is their limit. */
    private static final double BESIDE_CURVES = 0.3;

    private final List<EmbeddingTable> tables;
    private final boolean[] limited;
    private final int fields;
    private final boolean binary;
    private final double factorPace;
    private final int width;
    /** Sorted. */
    private final long[] numericKeys;

    private final double l2;
    private final double factorL2;

    StepLimiter(Schema schema, ModelSettings settings, List<EmbeddingTable> tables) {
        this.tables = tables;
        fields = schema.width();
        binary = schema.label().binary();
        double curves = schema.fields().stream()
                .filter(field -> field instanceof Field.Quantity)
                .count();
        factorPace = 1 - (1 - BESIDE_CURVES) * Math.min(2 * curves / fields, 1);
        width = 1 + settings.factors();
        List<Field> all = schema.fields();
        numericKeys = IntStream.range(0, all.size())
                .filter(field -> all.get(field) instanceof Field.Line)
                .mapToLong(schema::fieldKey)
                .sorted()
                .toArray();
        l2 = settings.l2();
        factorL2 = settings.factorL2();
        limited = limitedTables(fields, settings);
    }

    /** Whether any step of such a model may be shortened. */
    static boolean isActive(Schema schema, ModelSettings settings) {
        return Booleans.contains(limitedTables(schema.width(), settings), true);
    }

    /**
     * How much of a batch's errors a step would fit, and how much it may.
     *
     * @param fitted by one shard's keys. Those of shards add up
     */
    record Gain(double fitted, double allowed) {
        /** Whether the step has to wait for that sum. */
        boolean isCapped() {
            return Double.isFinite(allowed);
        }
    }

    /**
     * Rewrites a shard's gradients by the first two rules.
     *
     * @param seen the rows learned before this batch
     * @param held the keys in all shards
     */
    Gain damp(ModelTables.Step step, long[] keys, float[] gradients, BatchStatistics statistics, long seen, long held) {
        double curvature = binary ? Math.min((statistics.squaredSlopes() + DOUBT) / statistics.rows(), 0.25) : 1;
        double share = share(held, seen + statistics.rows());
        double[] loads = loads(keys, step.count(), statistics, share);
        double mean = gradients[statistics.bias() * width] / statistics.rows();
        if (keys[statistics.bias()] != Schema.BIAS) { // another shard has it
            gradients[statistics.bias() * width] = 0;
        }
        boolean capped = Double.isFinite(share);
        double gain = 0;
        if (scalesGradients(0)) {
            centre(gradients, step.count(), statistics, mean);
            gain += dampTable(step, 0, gradients, loads, curvature * (statistics.overlap() + 1) + l2, capped);
        }
        if (scalesGradients(1)) {
            // Pairs curve the loss through the slope too, even while the factors are near zero.
            double slope = Math.sqrt(statistics.squaredSlopes() / statistics.rows());
            double pairs = Math.max(fields * Math.abs(mean), statistics.overlap() * slope);
            double stiffness = fields * curvature * statistics.squaredFactorSum() + pairs + factorL2;
            gain += dampTable(step, 1, gradients, loads, stiffness, capped);
        }
        return new Gain(gain, share * statistics.squaredSlopes() / curvature);
    }

    /** Applies the third rule, given the gain of all shards, and takes the step. */
    void apply(ModelTables.Step step, float[] gradients, Gain gain) {
        if (gain.fitted > gain.allowed) {
            float factor = (float) (gain.allowed / gain.fitted);
            for (int at = 0; at < step.count() * width; at++) {
                gradients[at] *= scalesGradients(at % width == 0 ? 0 : 1) ? factor : 1;
            }
        }
        step.apply(gradients, this::rateFactor);
    }

    private void centre(float[] gradients, int keys, BatchStatistics statistics, double mean) {
        double surplus = mean * Math.max(1 - statistics.overlap() / fields, 0);
        for (int key = 0; key < keys; key++) {
            if (key != statistics.bias()) {
                gradients[key * width] -= (float) (surplus * statistics.total(key));
            }
        }
    }

    /** Each key's {@code Σx²}. A quantity's is padded, or a few rows near its mean would allow a huge step. */
    private double[] loads(long[] keys, int count, BatchStatistics statistics, double share) {
        double[] loads = new double[count];
        for (int key = 0; key < count; key++) {
            boolean numeric = Arrays.binarySearch(numericKeys, keys[key]) >= 0;
            loads[key] = Math.max(statistics.squares(key), 0) + (numeric ? 1 / share : 0);
        }
        return loads;
    }

    /**
     * Holds each weight of a table to {@code d·load·stiffness ≤ 1}, and returns {@code Σd·g²} after that. Its {@code d} is
     * the rate, over the root of the accumulator if there is one. Unless the step is {@code capped} that sum is not needed,
     * and the many weights that are within the limit are passed over.
     */
    private double dampTable(
            ModelTables.Step step, int table, float[] gradients, double[] loads, double stiffness, boolean capped) {
        MxOptimizer optimizer = tables.get(table).optimizer();
        double rate = optimizer.getLearningRate(0, 0) * rateFactor(table);
        float[] accumulators = ModelSettings.accumulates(optimizer) ? step.firstSlot(table) : null;
        int dim = tables.get(table).dim();
        boolean rowwise = optimizer.isRowwise(0);
        double gain = 0;
        for (int key = 0; key < step.count(); key++) {
            double limit = 1 / (loads[key] * stiffness);
            double ample = capped ? Double.POSITIVE_INFINITY : (rate / limit) * (rate / limit);
            for (int column = 0; column < dim; column++) {
                int at = key * width + table + column;
                int slot = rowwise ? key : key * dim + column;
                // Padding has no accumulator, and no gradient.
                if ((accumulators == null || accumulators[slot] < ample) && gradients[at] != 0) {
                    double own = accumulators == null ? rate : rate / Math.sqrt(accumulators[slot]);
                    double damped = Math.min(own, limit);
                    gain += damped * gradients[at] * gradients[at];
                    gradients[at] *= (float) (damped / own);
                }
            }
        }
        return gain;
    }

    /**
     * How much of a batch's errors a step may fit. For an optimizer that settles by itself the limit sets in gradually,
     * so that one more field never makes a very different model.
     */
    private double share(long keys, double rows) {
        double share = Math.min(Math.sqrt(keys / rows), LARGEST_SHARE);
        if (limited[0] && !isBounded(tables.get(0).optimizer())) {
            return share;
        }
        return fields > NARROW ? share * fields / (fields - NARROW) : Double.POSITIVE_INFINITY;
    }

    private double rateFactor(int table) {
        MxOptimizer optimizer = tables.get(table).optimizer();
        if (table == 1 && scalesGradients(table)) {
            return factorPace;
        }
        return limited[table] && isAdam(optimizer)
                ? Math.min(ADAM_REACH / (fields * optimizer.getLearningRate(0, 0)), 1)
                : 1;
    }

    private boolean scalesGradients(int table) {
        return limited[table] && !isAdam(tables.get(table).optimizer());
    }

    private static boolean[] limitedTables(int fields, ModelSettings settings) {
        return new boolean[] {
            settings.openRate() && needsLimit(fields, settings.optimizer()),
            settings.openFactorRate()
                    && settings.factors() > 0
                    && (fields > ONE_PAIR || needsLimit(fields, settings.factorOptimizer()))
        };
    }

    private static boolean needsLimit(int fields, MxOptimizer optimizer) {
        return fields > NARROW || !isBounded(optimizer);
    }

    /** Whether a weight moves by about the rate at most, however many rows are summed. */
    private static boolean isBounded(MxOptimizer optimizer) {
        return ModelSettings.accumulates(optimizer) || isAdam(optimizer);
    }

    private static boolean isAdam(MxOptimizer optimizer) {
        return optimizer instanceof MxLazyAdam
                || optimizer instanceof MxLazyAdamByAddress
                || optimizer instanceof MxLazyAdamW;
    }
}
