package io.mxbridge.optim;

import io.mxbridge.internal.Internal;
import io.mxbridge.internal.kernel.Rule;
import java.util.List;
import java.util.Map;
import org.nd4j.linalg.schedule.ISchedule;
import org.nd4j.shade.jackson.databind.annotation.JsonDeserialize;

/**
 * mxRec's by-address Adagrad: {@code a += g²; w −= lr·g/√(a + 1e-7)}. Its slot is {@code accumulator}.
 *
 * <p>It differs from {@link MxAdagrad} by the 1e-7 under the root. Both take keys or addresses.
 */
@JsonDeserialize(builder = MxAdagradByAddress.Builder.class)
public final class MxAdagradByAddress extends MxOptimizer {
    private static final long serialVersionUID = 1L;

    private final double initialAccumulatorValue;

    /** Creates the optimizer with mxRec's defaults, the learning rate of 0.001 among them. */
    public MxAdagradByAddress() {
        this(builder());
    }

    /** Creates the optimizer with this learning rate, and mxRec's defaults otherwise. */
    public MxAdagradByAddress(double learningRate) {
        this(builder().learningRate(learningRate));
    }

    /** Creates the optimizer with this schedule, and mxRec's defaults otherwise. */
    public MxAdagradByAddress(ISchedule schedule) {
        this(builder().learningRate(schedule));
    }

    private MxAdagradByAddress(Builder builder) {
        super(builder);
        initialAccumulatorValue = checkedAccumulator(builder.initialAccumulatorValue);
    }

    /** Starts from mxRec's defaults. */
    public static Builder builder() {
        return new Builder();
    }

    @Override
    public List<String> slotNames() {
        return List.of("accumulator");
    }

    @Internal
    @Override
    public double initialSlotValue(int slot) {
        return initialAccumulatorValue;
    }

    @Internal
    @Override
    public Rule rule(double learningRate, long t) {
        return new Rule.AdagradRule(learningRate, 1e-7);
    }

    @Override
    Map<String, Object> settings() {
        return Map.of("initialAccumulatorValue", initialAccumulatorValue);
    }

    /** Builds an {@link MxAdagradByAddress}. */
    public static final class Builder extends MxOptimizer.Builder<Builder, MxAdagradByAddress> {
        private double initialAccumulatorValue = 0.9;

        private Builder() {
            super("Adagrad", 0.001);
        }

        /** Sets the value at which the sum of squared gradients starts, in (0, 1]. The default is 0.9. */
        public Builder initialAccumulatorValue(double value) {
            initialAccumulatorValue = value;
            return this;
        }

        @Override
        public MxAdagradByAddress build() {
            return new MxAdagradByAddress(this);
        }
    }
}
