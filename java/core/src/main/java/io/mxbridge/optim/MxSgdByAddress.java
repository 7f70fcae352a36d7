package io.mxbridge.optim;

import io.mxbridge.internal.Internal;
import io.mxbridge.internal.Ranges;
import io.mxbridge.internal.kernel.Rule;
import java.util.List;
import java.util.Map;
import org.nd4j.linalg.schedule.ISchedule;
import org.nd4j.shade.jackson.databind.annotation.JsonDeserialize;

/**
 * mxRec's by-address gradient descent. It has the formula of {@link MxSgd}, and both take keys or addresses.
 *
 * <p>Unlike that one it decays by default, so in DL4J it needs a {@link WeightBinding} unless the decay is set to 0.
 */
@JsonDeserialize(builder = MxSgdByAddress.Builder.class)
public final class MxSgdByAddress extends MxOptimizer {
    private static final long serialVersionUID = 1L;

    private final double weightDecay;
    private final boolean useLocking;

    /** Creates the optimizer with this learning rate, and mxRec's defaults otherwise. */
    public MxSgdByAddress(double learningRate) {
        this(builder().learningRate(learningRate));
    }

    /** Creates the optimizer with this schedule, and mxRec's defaults otherwise. */
    public MxSgdByAddress(ISchedule schedule) {
        this(builder().learningRate(schedule));
    }

    private MxSgdByAddress(Builder builder) {
        super(builder);
        weightDecay = Ranges.closed("weight_decay", builder.weightDecay, 0, 1);
        useLocking = builder.useLocking;
    }

    /** Starts from mxRec's defaults. */
    public static Builder builder() {
        return new Builder();
    }

    @Override
    public List<String> slotNames() {
        return List.of();
    }

    @Override
    public boolean needsWeights() {
        return weightDecay != 0;
    }

    @Internal
    @Override
    public Rule rule(double learningRate, long t) {
        return new Rule.SgdRule(learningRate, weightDecay);
    }

    @Override
    Map<String, Object> settings() {
        return Map.of("weightDecay", weightDecay, "useLocking", useLocking);
    }

    /** Builds an {@link MxSgdByAddress}. */
    public static final class Builder extends MxOptimizer.Builder<Builder, MxSgdByAddress> {
        private double weightDecay = 0.0001;
        private boolean useLocking;

        private Builder() {
            super("GradientDescentByAddr", null);
        }

        /** Sets the weight decay, in [0, 1]. The default is 0.0001. */
        public Builder weightDecay(double value) {
            weightDecay = value;
            return this;
        }

        /** Asks that concurrent updates of one table lose nothing. Tables give this either way. */
        public Builder useLocking(boolean value) {
            useLocking = value;
            return this;
        }

        @Override
        public MxSgdByAddress build() {
            return new MxSgdByAddress(this);
        }
    }
}
