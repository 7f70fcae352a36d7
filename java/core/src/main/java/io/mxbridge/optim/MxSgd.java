package io.mxbridge.optim;

import io.mxbridge.internal.Internal;
import io.mxbridge.internal.Ranges;
import io.mxbridge.internal.kernel.Rule;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.nd4j.linalg.schedule.ISchedule;
import org.nd4j.shade.jackson.databind.annotation.JsonDeserialize;

/**
 * Gradient descent: {@code w −= lr·(g + weightDecay·w)}. It has no slots, and no default learning rate.
 *
 * <p>In a table, only the rows in a batch decay. In DL4J, decay needs a {@link WeightBinding}.
 */
@JsonDeserialize(builder = MxSgd.Builder.class)
public final class MxSgd extends MxOptimizer {
    private static final long serialVersionUID = 1L;

    private final Double weightDecay;
    private final boolean useLocking;
    private final boolean useFusionOptim;

    /** Creates the optimizer with this learning rate, and mxRec's defaults otherwise. */
    public MxSgd(double learningRate) {
        this(builder().learningRate(learningRate));
    }

    /** Creates the optimizer with this schedule, and mxRec's defaults otherwise. */
    public MxSgd(ISchedule schedule) {
        this(builder().learningRate(schedule));
    }

    private MxSgd(Builder builder) {
        super(builder);
        weightDecay =
                builder.weightDecay == null ? null : Ranges.closed("weight_decay", builder.weightDecay, 1e-5, 1e-2);
        useLocking = builder.useLocking;
        useFusionOptim = fusion(builder.useFusionOptim);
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
        return weightDecay != null;
    }

    @Internal
    @Override
    public Rule rule(double learningRate, long t) {
        return new Rule.SgdRule(learningRate, weightDecay == null ? 0 : weightDecay);
    }

    @Override
    Map<String, Object> settings() {
        Map<String, Object> settings =
                new HashMap<>(Map.of("useLocking", useLocking, "useFusionOptim", useFusionOptim));
        if (weightDecay != null) {
            settings.put("weightDecay", weightDecay);
        }
        return settings;
    }

    /** Builds an {@link MxSgd}. */
    public static final class Builder extends MxOptimizer.Builder<Builder, MxSgd> {
        private Double weightDecay;
        private boolean useLocking;
        private boolean useFusionOptim;

        private Builder() {
            super("GradientDescent", null);
        }

        /** Sets the weight decay, in [1e-5, 1e-2]. The default is none. */
        public Builder weightDecay(double value) {
            weightDecay = value;
            return this;
        }

        /** Asks that concurrent updates of one table lose nothing. Tables give this either way. */
        public Builder useLocking(boolean value) {
            useLocking = value;
            return this;
        }

        /** Asks for the SIMD kernels, which run whenever they can, and logs a warning where they cannot. */
        public Builder useFusionOptim(boolean value) {
            useFusionOptim = value;
            return this;
        }

        @Override
        public MxSgd build() {
            return new MxSgd(this);
        }
    }
}
