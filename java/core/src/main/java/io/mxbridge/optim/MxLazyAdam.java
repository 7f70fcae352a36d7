package io.mxbridge.optim;

import io.mxbridge.internal.Internal;
import io.mxbridge.internal.kernel.Rule;
import java.util.List;
import java.util.Map;
import org.nd4j.linalg.schedule.ISchedule;
import org.nd4j.shade.jackson.databind.annotation.JsonDeserialize;

/**
 * Adam that touches only the rows in a batch. Its slots are {@code momentum} and {@code velocity}.
 *
 * <pre>{@code
 * m = β1·m + (1−β1)·g
 * v = β2·v + (1−β2)·g²
 * w −= lr·√(1−β2^t)/(1−β1^t) · m/(√v + ε)
 * }</pre>
 *
 * <p>{@code t} counts the steps of the table or network, not those of a row. On dense weights this is DL4J's Adam.
 */
@JsonDeserialize(builder = MxLazyAdam.Builder.class)
public final class MxLazyAdam extends MxOptimizer {
    private static final long serialVersionUID = 1L;

    private final AdamSettings adam;
    private final boolean useFusionOptim;

    /** Creates the optimizer with mxRec's defaults, the learning rate of 0.001 among them. */
    public MxLazyAdam() {
        this(builder());
    }

    /** Creates the optimizer with this learning rate, and mxRec's defaults otherwise. */
    public MxLazyAdam(double learningRate) {
        this(builder().learningRate(learningRate));
    }

    /** Creates the optimizer with this schedule, and mxRec's defaults otherwise. */
    public MxLazyAdam(ISchedule schedule) {
        this(builder().learningRate(schedule));
    }

    private MxLazyAdam(Builder builder) {
        super(builder);
        adam = new AdamSettings(builder.beta1, builder.beta2, builder.epsilon);
        useFusionOptim = fusion(builder.useFusionOptim);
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
        Map<String, Object> settings = adam.byJsonName();
        settings.put("useFusionOptim", useFusionOptim);
        return settings;
    }

    /** Builds an {@link MxLazyAdam}. */
    public static final class Builder extends MxOptimizer.Builder<Builder, MxLazyAdam> {
        private double beta1 = AdamSettings.DEFAULTS.beta1();
        private double beta2 = AdamSettings.DEFAULTS.beta2();
        private double epsilon = AdamSettings.DEFAULTS.epsilon();
        private boolean useFusionOptim;

        private Builder() {
            super("LazyAdam", 0.001);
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

        /** Asks for the SIMD kernels, which run whenever they can, and logs a warning where they cannot. */
        public Builder useFusionOptim(boolean value) {
            useFusionOptim = value;
            return this;
        }

        @Override
        public MxLazyAdam build() {
            return new MxLazyAdam(this);
        }
    }
}
