package io.mxbridge.optim;

import io.mxbridge.internal.Internal;
import io.mxbridge.internal.kernel.Rule;
import java.util.List;
import java.util.Map;
import org.nd4j.linalg.schedule.ISchedule;
import org.nd4j.shade.jackson.databind.annotation.JsonDeserialize;

/**
 * Adagrad: {@code a += g²; w −= lr·g/√a}. Its slot is {@code accumulator}.
 *
 * <p>A weight's steps shrink as its gradients add up, so rare keys keep learning after common ones settle. The default
 * rate learns little in one pass; 0.1 is a better start. DL4J's {@code AdaGrad} has another formula.
 */
@JsonDeserialize(builder = MxAdagrad.Builder.class)
public final class MxAdagrad extends MxOptimizer {
    private static final long serialVersionUID = 1L;

    private final double initialAccumulatorValue;
    private final boolean useLocking;

    /** Creates the optimizer with mxRec's defaults, the learning rate of 0.001 among them. */
    public MxAdagrad() {
        this(builder());
    }

    /** Creates the optimizer with this learning rate, and mxRec's defaults otherwise. */
    public MxAdagrad(double learningRate) {
        this(builder().learningRate(learningRate));
    }

    /** Creates the optimizer with this schedule, and mxRec's defaults otherwise. */
    public MxAdagrad(ISchedule schedule) {
        this(builder().learningRate(schedule));
    }

    private MxAdagrad(Builder builder) {
        super(builder);
        initialAccumulatorValue = checkedAccumulator(builder.initialAccumulatorValue);
        useLocking = builder.useLocking;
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
        return new Rule.AdagradRule(learningRate, 0);
    }

    @Override
    Map<String, Object> settings() {
        return Map.of("initialAccumulatorValue", initialAccumulatorValue, "useLocking", useLocking);
    }

    /** Builds an {@link MxAdagrad}. */
    public static final class Builder extends MxOptimizer.Builder<Builder, MxAdagrad> {
        private double initialAccumulatorValue = 0.9;
        private boolean useLocking;

        private Builder() {
            super("Adagrad", 0.001);
        }

        /** Sets the value at which the sum of squared gradients starts, in (0, 1]. The default is 0.9. */
        public Builder initialAccumulatorValue(double value) {
            initialAccumulatorValue = value;
            return this;
        }

        /** Asks that concurrent updates of one table lose nothing. Tables give this either way. */
        public Builder useLocking(boolean value) {
            useLocking = value;
            return this;
        }

        @Override
        public MxAdagrad build() {
            return new MxAdagrad(this);
        }
    }
}
