package io.mxbridge.optim;

import io.mxbridge.internal.Internal;
import io.mxbridge.internal.Ranges;
import io.mxbridge.internal.kernel.Rule;
import java.util.List;
import java.util.Map;
import org.nd4j.linalg.schedule.ISchedule;
import org.nd4j.shade.jackson.databind.annotation.JsonDeserialize;

/**
 * Follow the regularized leader, the usual choice for wide linear models, since L1 leaves exact zeros. Its slots are
 * {@code accum} (n) and {@code linear} (z). It has no default learning rate.
 *
 * <pre>{@code
 * n' = n + g²
 * z += g + 2·shrinkage·w − w·(n'^−power − n^−power)/lr
 * w = (sign(z)·l1 − z)/(n'^−power/lr + 2·l2) where |z| > l1, and 0 elsewhere
 * }</pre>
 *
 * <p>The first update nearly erases a weight's initial value unless the accumulator starts small, so hidden layers and
 * factors want an {@code initialAccumulatorValue} such as 1e-6. In DL4J it needs a {@link WeightBinding}.
 */
@JsonDeserialize(builder = MxFtrl.Builder.class)
public final class MxFtrl extends MxOptimizer {
    private static final long serialVersionUID = 1L;

    private final double learningRatePower;
    private final double initialAccumulatorValue;
    private final double l1RegularizationStrength;
    private final double l2RegularizationStrength;
    private final double l2ShrinkageRegularizationStrength;
    private final String accumName;
    private final String linearName;
    private final boolean useLocking;

    /** Creates the optimizer with this learning rate, and mxRec's defaults otherwise. */
    public MxFtrl(double learningRate) {
        this(builder().learningRate(learningRate));
    }

    /** Creates the optimizer with this schedule, and mxRec's defaults otherwise. */
    public MxFtrl(ISchedule schedule) {
        this(builder().learningRate(schedule));
    }

    private MxFtrl(Builder builder) {
        super(builder);
        learningRatePower = Ranges.closed("learning_rate_power", builder.learningRatePower, -Integer.MAX_VALUE, 0);
        initialAccumulatorValue = checkedAccumulator(builder.initialAccumulatorValue);
        l1RegularizationStrength =
                Ranges.closed("l1_regularization_strength", builder.l1RegularizationStrength, 0, 10_000);
        l2RegularizationStrength =
                Ranges.closed("l2_regularization_strength", builder.l2RegularizationStrength, 0, 10_000);
        l2ShrinkageRegularizationStrength = Ranges.closed(
                "l2_shrinkage_regularization_strength", builder.l2ShrinkageRegularizationStrength, 0, 10_000);
        accumName = Ranges.text("accum_name", builder.accumName, 255);
        linearName = Ranges.text("linear_name", builder.linearName, 255);
        useLocking = builder.useLocking;
        if (accumName.equals(linearName)) {
            throw new IllegalArgumentException("accum_name and linear_name must differ, got '" + accumName + "' twice");
        }
    }

    /** Starts from mxRec's defaults. */
    public static Builder builder() {
        return new Builder();
    }

    @Override
    public List<String> slotNames() {
        return List.of(accumName, linearName);
    }

    @Override
    public boolean needsWeights() {
        return true;
    }

    @Internal
    @Override
    public double initialSlotValue(int slot) {
        return slot == 0 ? initialAccumulatorValue : 0;
    }

    @Internal
    @Override
    public Rule rule(double learningRate, long t) {
        return new Rule.FtrlRule(
                learningRate,
                learningRatePower,
                l1RegularizationStrength,
                l2RegularizationStrength,
                l2ShrinkageRegularizationStrength);
    }

    @Override
    Map<String, Object> settings() {
        return Map.ofEntries(
                Map.entry("learningRatePower", learningRatePower),
                Map.entry("initialAccumulatorValue", initialAccumulatorValue),
                Map.entry("l1RegularizationStrength", l1RegularizationStrength),
                Map.entry("l2RegularizationStrength", l2RegularizationStrength),
                Map.entry("l2ShrinkageRegularizationStrength", l2ShrinkageRegularizationStrength),
                Map.entry("accumName", accumName),
                Map.entry("linearName", linearName),
                Map.entry("useLocking", useLocking));
    }

    /** Builds an {@link MxFtrl}. */
    public static final class Builder extends MxOptimizer.Builder<Builder, MxFtrl> {
        private double learningRatePower = -0.5;
        private double initialAccumulatorValue = 0.1;
        private double l1RegularizationStrength;
        private double l2RegularizationStrength;
        private double l2ShrinkageRegularizationStrength;
        private String accumName = "accum";
        private String linearName = "linear";
        private boolean useLocking;

        private Builder() {
            super("Ftrl", null);
        }

        /** Sets how fast steps shrink, in [−2147483647, 0]. Only the default, −0.5, runs on the SIMD kernel. */
        public Builder learningRatePower(double value) {
            learningRatePower = value;
            return this;
        }

        /** Sets the value at which the sum of squared gradients starts, in (0, 1]. The default is 0.1. */
        public Builder initialAccumulatorValue(double value) {
            initialAccumulatorValue = value;
            return this;
        }

        /** Sets the L1 penalty, which makes weights exactly zero, in [0, 10000]. The default is 0. */
        public Builder l1RegularizationStrength(double value) {
            l1RegularizationStrength = value;
            return this;
        }

        /** Sets the L2 penalty, which damps the weights, in [0, 10000]. The default is 0. */
        public Builder l2RegularizationStrength(double value) {
            l2RegularizationStrength = value;
            return this;
        }

        /** Sets the L2 penalty that is added to the gradient, in [0, 10000]. The default is 0. */
        public Builder l2ShrinkageRegularizationStrength(double value) {
            l2ShrinkageRegularizationStrength = value;
            return this;
        }

        /** Renames the slot {@code accum}, with 1 to 255 characters. */
        public Builder accumName(String value) {
            accumName = value;
            return this;
        }

        /** Renames the slot {@code linear}, with 1 to 255 characters. */
        public Builder linearName(String value) {
            linearName = value;
            return this;
        }

        /** Asks that concurrent updates of one table lose nothing. Tables give this either way. */
        public Builder useLocking(boolean value) {
            useLocking = value;
            return this;
        }

        @Override
        public MxFtrl build() {
            return new MxFtrl(this);
        }
    }
}
