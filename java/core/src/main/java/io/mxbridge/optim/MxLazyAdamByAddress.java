package io.mxbridge.optim;

import io.mxbridge.internal.Internal;
import io.mxbridge.internal.kernel.Rule;
import java.util.List;
import java.util.Map;
import org.nd4j.linalg.schedule.ISchedule;
import org.nd4j.shade.jackson.databind.annotation.JsonDeserialize;

/** mxRec's by-address LazyAdam. It has the formula and the slots of {@link MxLazyAdam}, and both take keys or addresses. */
@JsonDeserialize(builder = MxLazyAdamByAddress.Builder.class)
public final class MxLazyAdamByAddress extends MxOptimizer {
    private static final long serialVersionUID = 1L;

    private final AdamSettings adam;

    /** Creates the optimizer with mxRec's defaults, the learning rate of 0.001 among them. */
    public MxLazyAdamByAddress() {
        this(builder());
    }

    /** Creates the optimizer with this learning rate, and mxRec's defaults otherwise. */
    public MxLazyAdamByAddress(double learningRate) {
        this(builder().learningRate(learningRate));
    }

    /** Creates the optimizer with this schedule, and mxRec's defaults otherwise. */
    public MxLazyAdamByAddress(ISchedule schedule) {
        this(builder().learningRate(schedule));
    }

    private MxLazyAdamByAddress(Builder builder) {
        super(builder);
        adam = new AdamSettings(builder.beta1, builder.beta2, builder.epsilon);
    }

    /** Starts from mxRec's defaults. */
    public static Builder builder() {
        return new Builder();
    }

    @Override
    public List<String> slotNames() {
        return AdamSettings.SLOT_NAMES;
    }

    @Internal
    @Override
    public Rule rule(double learningRate, long t) {
        return adam.rule(learningRate, t);
    }

    @Override
    Map<String, Object> settings() {
        return adam.byJsonName();
    }

    /** Builds an {@link MxLazyAdamByAddress}. */
    public static final class Builder extends MxOptimizer.Builder<Builder, MxLazyAdamByAddress> {
        private double beta1 = AdamSettings.DEFAULTS.beta1();
        private double beta2 = AdamSettings.DEFAULTS.beta2();
        private double epsilon = AdamSettings.DEFAULTS.epsilon();

        private Builder() {
            super("LazyAdamByAddress", 0.001);
        }

        /** Sets the decay of the momentum, in (0, 1). The default is 0.9. */
        public Builder beta1(double value) {
            beta1 = value;
            return this;
        }

        /** Sets the decay of the velocity, in [0, 1]. At 1 the weights never move. The default is 0.999. */
        public Builder beta2(double value) {
            beta2 = value;
            return this;
        }

        /** Sets the term added after the square root, in (0, 1]. The default is 1e-8. */
        public Builder epsilon(double value) {
            epsilon = value;
            return this;
        }

        @Override
        public MxLazyAdamByAddress build() {
            return new MxLazyAdamByAddress(this);
        }
    }
}
