package io.mxbridge.spark.ml;

import io.mxbridge.internal.checkpoint.Json;
import io.mxbridge.model.internal.ModelSettings;
import io.mxbridge.optim.MxOptimizer;
import org.apache.spark.ml.param.Param;

/** How the params say that a model should learn. */
record SettingsChoice(FMParams<?> params) {
    private static final int USUAL_STEPS = 100;
    private static final int SMALLEST_USUAL_BATCH = 32;
    private static final int LARGEST_USUAL_BATCH = 1 << 16;
    /** Keeps what a shard sends in a step within 4 MB. */
    private static final int USUAL_MESSAGE_FLOATS = 1 << 20;

    private static final int MOST_MESSAGE_FLOATS = 1 << 26;

    /** For a new model. */
    ModelSettings fresh() {
        return chosen(params.getFactors(), null, null).bounded(params.getMinCount(), null);
    }

    /** For going on from a model, whose settings stay where no param is set. */
    ModelSettings after(ModelSettings earlier) {
        if (ParamValues.given(params, params.factors(), earlier.factors()) != earlier.factors()) {
            throw new IllegalArgumentException("factors must be the initial model's " + earlier.factors() + ", got "
                    + params.getFactors() + ": leave it unset");
        }
        ModelSettings chosen = chosen(earlier.factors(), earlier.l2(), earlier.factorL2());
        boolean linear = params.isSet(params.optimizer());
        boolean factors = linear || params.isSet(params.factorOptimizer());
        MxOptimizer optimizer = linear ? like(earlier.optimizer(), chosen.optimizer()) : rated(earlier.optimizer());
        MxOptimizer factorOptimizer = factors && earlier.factors() > 0
                ? like(earlier.factorOptimizer(), chosen.factorOptimizer())
                : rated(earlier.factorOptimizer());
        return new ModelSettings(
                earlier.factors(),
                optimizer,
                factorOptimizer,
                chosen.l2(),
                chosen.factorL2(),
                earlier.seed(),
                linear ? chosen.openRate() : earlier.openRate() && rate() == null,
                factors ? chosen.openFactorRate() : earlier.openFactorRate() && rate() == null,
                ParamValues.given(params, params.minCount(), earlier.minCount()),
                null);
    }

    /** A step costs a job, so there are few of them, and each is large. */
    int batchSize(long rows, int factors) {
        long usual = Math.min(
                Math.max((rows + USUAL_STEPS - 1) / USUAL_STEPS, SMALLEST_USUAL_BATCH),
                Math.min(LARGEST_USUAL_BATCH, USUAL_MESSAGE_FLOATS / (factors + 1)));
        int size = ParamValues.given(params, params.batchSize(), (int) usual);
        if (Math.min(size, rows) * (factors + 1) > MOST_MESSAGE_FLOATS) {
            throw new IllegalArgumentException(
                    "batchSize * (factors + 1) must be at most 2^26, got " + size + " * " + (factors + 1));
        }
        return size;
    }

    private ModelSettings chosen(int factors, Double l2, Double factorL2) {
        Object linear = optimizer(params.optimizer());
        if (linear instanceof MxOptimizer && rate() != null) {
            throw new IllegalArgumentException(
                    "learningRate is for an optimizer given by name: give the rate to the optimizer instead");
        }
        return ModelSettings.withDefaults(
                factors,
                linear,
                optimizer(params.factorOptimizer()),
                rate(),
                ParamValues.given(params, params.l2(), l2),
                ParamValues.given(params, params.factorL2(), factorL2),
                params.getSeed());
    }

    private Double rate() {
        return ParamValues.given(params, params.learningRate(), null);
    }

    private Object optimizer(Param<String> param) {
        String text = ParamValues.given(params, param, null);
        return text != null && text.startsWith("{") ? Json.read(text, MxOptimizer.class) : text;
    }

    private MxOptimizer rated(MxOptimizer earlier) {
        MxOptimizer copy = earlier.clone();
        if (rate() != null) {
            copy.setLrAndSchedule(rate(), null);
        }
        return copy;
    }

    private static MxOptimizer like(MxOptimizer earlier, MxOptimizer chosen) {
        if (earlier.getClass() != chosen.getClass()) {
            throw new IllegalArgumentException("the initial model holds the state of " + earlier.getName() + ", got "
                    + chosen.getName() + ": leave the optimizers unset");
        }
        return chosen;
    }
}
