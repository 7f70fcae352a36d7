package io.mxbridge.model.internal;

import io.mxbridge.internal.Ranges;
import io.mxbridge.internal.checkpoint.Json;
import io.mxbridge.optim.MxAdagrad;
import io.mxbridge.optim.MxAdagradByAddress;
import io.mxbridge.optim.MxFtrl;
import io.mxbridge.optim.MxLazyAdam;
import io.mxbridge.optim.MxLazyAdamByAddress;
import io.mxbridge.optim.MxLazyAdamW;
import io.mxbridge.optim.MxOptimizer;
import io.mxbridge.optim.MxRowwiseAdagrad;
import io.mxbridge.optim.MxSgd;
import io.mxbridge.optim.MxSgdByAddress;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.nd4j.shade.jackson.databind.node.JsonNodeFactory;
import org.nd4j.shade.jackson.databind.node.ObjectNode;

/**
 * How a machine learns. {@link #withDefaults} is the one place that holds the defaults.
 *
 * @param openRate whether the user left the optimizer's rate open, so that a {@link StepLimiter} may shorten its steps
 * @param openFactorRate the same for the factors' optimizer
 * @param minCount the rows in which a key must occur before it gets weights
 * @param maxRows the most keys that have weights, or null for no limit
 */
public record ModelSettings(
        int factors,
        MxOptimizer optimizer,
        MxOptimizer factorOptimizer,
        double l2,
        double factorL2,
        long seed,
        boolean openRate,
        boolean openFactorRate,
        int minCount,
        Long maxRows)
        implements Serializable {
    private static final double FIRST_SGD_RATE = 0.001;
    private static final List<String> NAMES = List.of(
            "ftrl",
            "adagrad",
            "adagrad_by_addr",
            "rowwise_adagrad",
            "lazy_adam",
            "lazy_adam_by_addr",
            "lazy_adamw",
            "gradient_descent",
            "gradient_descent_by_addr");

    public ModelSettings {
        Ranges.closed("factors", factors, 0, 1024);
        Ranges.closed("l2", l2, 0, 10);
        Ranges.closed("factor_l2", factorL2, 0, 10);
        Ranges.closed("min_count", minCount, 1, Integer.MAX_VALUE);
        if (maxRows != null) {
            Ranges.closed("max_rows", maxRows, 2, Integer.MAX_VALUE);
        }
        Objects.requireNonNull(optimizer, "optimizer");
        Objects.requireNonNull(factorOptimizer, "factorOptimizer");
    }

    /**
     * Fills in whatever is null.
     *
     * @param optimizer an {@link MxOptimizer}, or the name of its Python module
     * @param factorOptimizer the same
     * @param rate the learning rate of optimizers that are named or left out
     */
    public static ModelSettings withDefaults(
            int factors, Object optimizer, Object factorOptimizer, Double rate, Double l2, Double factorL2, long seed) {
        MxOptimizer linear = resolve(Objects.requireNonNullElse(optimizer, "ftrl"), rate, false);
        // Ftrl computes a weight from its gradients alone, which erases the random start that factors need.
        Object forFactors =
                Objects.requireNonNullElse(factorOptimizer, linear instanceof MxFtrl ? "adagrad" : optimizer);
        return new ModelSettings(
                factors,
                linear,
                resolve(forFactors, rate, true),
                Objects.requireNonNullElse(l2, 0.0),
                Objects.requireNonNullElse(factorL2, 0.03),
                seed,
                rate == null && !(optimizer instanceof MxOptimizer),
                rate == null && !(forFactors instanceof MxOptimizer),
                1,
                null);
    }

    /** The same settings with these bounds. */
    public ModelSettings bounded(int count, Long rows) {
        return new ModelSettings(
                factors, optimizer, factorOptimizer, l2, factorL2, seed, openRate, openFactorRate, count, rows);
    }

    /** What the same choices meant before steps were limited, as older checkpoints of Spark runs have it. */
    public ModelSettings withoutLimits() {
        return new ModelSettings(
                factors,
                withoutLimits(optimizer, openRate),
                withoutLimits(factorOptimizer, openFactorRate),
                l2,
                factorL2,
                seed,
                false,
                false,
                minCount,
                maxRows);
    }

    /**
     * Whether batches may grow over a long stream, where they repeat more keys and so touch fewer rows. A linear model
     * loses little by it if its steps shrink as its gradients add up.
     */
    public boolean suitsLargeBatches(int fields) {
        return accumulates(optimizer) && factors == 0 && fields <= 4 * StepLimiter.NARROW;
    }

    /** The deviation of the factors' start. The pairs grow as the fields squared, and their sum must start small. */
    double factorStddev(int fields) {
        return 0.02 * Math.min((double) StepLimiter.NARROW / fields, 1);
    }

    /** False once a loaded model's optimizer has been given another rate, which is then no longer open. */
    static boolean hasDefaultRate(MxOptimizer optimizer) {
        return NAMES.stream()
                .flatMap(name -> Stream.of(resolve(name, null, false), resolve(name, null, true)))
                .anyMatch(optimizer::equals);
    }

    /** Whether the first slot sums squared gradients, by whose root a step is divided. */
    static boolean accumulates(MxOptimizer optimizer) {
        return optimizer instanceof MxFtrl
                || optimizer instanceof MxAdagrad
                || optimizer instanceof MxAdagradByAddress
                || optimizer instanceof MxRowwiseAdagrad;
    }

    /** All the settings as text, by which two runs can be compared. */
    public String toJson() {
        return Json.write(numbers().putPOJO("optimizer", optimizer).putPOJO("factor_optimizer", factorOptimizer));
    }

    /** All but the optimizers, which a file stores with their tables. */
    ObjectNode numbers() {
        return JsonNodeFactory.instance
                .objectNode()
                .put("factors", factors)
                .put("l2", l2)
                .put("factor_l2", factorL2)
                .put("seed", seed)
                .put("open_rate", openRate)
                .put("open_factor_rate", openFactorRate)
                .put("min_count", minCount)
                .put("max_rows", maxRows);
    }

    private static MxOptimizer withoutLimits(MxOptimizer optimizer, boolean open) {
        if (open && optimizer instanceof MxSgd) {
            return new MxSgd(FIRST_SGD_RATE);
        }
        return open && optimizer instanceof MxSgdByAddress ? new MxSgdByAddress(FIRST_SGD_RATE) : optimizer;
    }

    /** The default rates are the most that a step takes. */
    private static MxOptimizer resolve(Object choice, Double rate, boolean forFactors) {
        if (choice instanceof MxOptimizer given) {
            return given;
        }
        double adaptive = Objects.requireNonNullElse(rate, 0.1);
        double adam = Objects.requireNonNullElse(rate, 0.003);
        double plain = Objects.requireNonNullElse(rate, 0.02);
        return switch (String.valueOf(choice)) {
            case "ftrl" ->
                MxFtrl.builder()
                        .learningRate(adaptive)
                        .initialAccumulatorValue(forFactors ? 1e-6 : 0.1)
                        .build();
            case "adagrad" -> new MxAdagrad(adaptive);
            case "adagrad_by_addr" -> new MxAdagradByAddress(adaptive);
            // It starts where Adagrad does. From 0, one noisy row would move a new key by the whole rate.
            case "rowwise_adagrad" ->
                MxRowwiseAdagrad.builder()
                        .learningRate(adaptive)
                        .initialAccumulatorValue(0.9)
                        .build();
            case "lazy_adam" -> new MxLazyAdam(adam);
            case "lazy_adam_by_addr" -> new MxLazyAdamByAddress(adam);
            case "lazy_adamw" -> new MxLazyAdamW(adam);
            case "gradient_descent" -> new MxSgd(plain);
            case "gradient_descent_by_addr" -> new MxSgdByAddress(plain);
            default -> throw new IllegalArgumentException("optimizer must be one of " + NAMES + ", got " + choice);
        };
    }
}
