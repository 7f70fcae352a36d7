package io.mxbridge.model.internal;

import io.mxbridge.model.internal.batch.SparseRows;
import io.mxbridge.model.internal.exchange.Outputs;
import io.mxbridge.model.internal.exchange.Residuals;
import java.util.Optional;
import java.util.function.Function;

/**
 * One step of one shard, which pauses wherever it needs a sum over all shards. A whole model is the case of one.
 *
 * <p>The first sum is of the {@link #outputs}. A {@link StepLimiter} may need two more: of a trial step if the model is
 * wide, and of the gain if that is capped. All shards ask for the same ones.
 */
public final class ShardStep implements AutoCloseable {
    private final ModelTables.Step tables;
    private final SparseRows features;
    private final Objective objective;
    private final StepLimiter limiter;
    /** May be null, unless steps are limited. */
    private final TrainingHistory history;

    private final float[] rows;
    private final float[] gradients;
    private Function<double[], Optional<double[]>> next;

    ShardStep(
            ModelTables.Step tables,
            SparseRows features,
            Objective objective,
            StepLimiter limiter,
            TrainingHistory history,
            float[] rows,
            float[] gradients) {
        this.tables = tables;
        this.features = features;
        this.objective = objective;
        this.limiter = limiter;
        this.history = history;
        this.rows = rows;
        this.gradients = gradients;
    }

    /** What this shard's keys give each row, before the step. */
    public Outputs outputs() {
        return objective.formula().outputs(features, rows);
    }

    /**
     * Takes the step, or else returns numbers whose sums over all shards it needs first.
     *
     * @param keys how many all shards hold
     */
    public Optional<double[]> learn(Residuals residuals, long keys) {
        objective.sumGradients(features, rows, residuals, gradients);
        if (!objective.limited()) {
            tables.apply(gradients, table -> 1);
            return taken();
        }
        BatchStatistics statistics = BatchStatistics.measure(features, residuals);
        if (!BatchStatistics.needsTrial(features)) {
            return damp(statistics, keys);
        }
        next = moves -> {
            statistics.takeTrial(moves, features.width(), residuals);
            return damp(statistics, keys);
        };
        return Optional.of(statistics.trial(features, residuals));
    }

    /** Goes on with those sums, and returns as {@link #learn} does. */
    public Optional<double[]> resume(double[] sums) {
        return next.apply(sums);
    }

    @Override
    public void close() {
        tables.close();
    }

    private Optional<double[]> damp(BatchStatistics statistics, long keys) {
        StepLimiter.Gain own = limiter.damp(tables, features.keys(), gradients, statistics, history.rows(), keys);
        next = fitted -> {
            limiter.apply(tables, gradients, new StepLimiter.Gain(fitted[0], own.allowed()));
            return taken();
        };
        double[] fitted = {own.fitted()};
        return own.isCapped() ? Optional.of(fitted) : resume(fitted);
    }

    private Optional<double[]> taken() {
        if (history != null) {
            history.count(features.size());
        }
        return Optional.empty();
    }
}
