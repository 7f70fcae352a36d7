package io.mxbridge.optim;

import io.mxbridge.internal.Internal;
import io.mxbridge.internal.LiveRate;
import io.mxbridge.internal.Ranges;
import io.mxbridge.internal.kernel.Kernels;
import io.mxbridge.internal.kernel.Rule;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.learning.config.IUpdater;
import org.nd4j.linalg.schedule.ISchedule;
import org.nd4j.shade.jackson.annotation.JsonAnyGetter;
import org.nd4j.shade.jackson.annotation.JsonAutoDetect;
import org.nd4j.shade.jackson.annotation.JsonAutoDetect.Visibility;
import org.nd4j.shade.jackson.annotation.JsonProperty;
import org.slf4j.LoggerFactory;

/**
 * What the optimizers share: a name, a learning rate or its schedule, and named slots of state.
 *
 * <p>Settings are checked when an optimizer is built or read from JSON, and a schedule's value at each step. A value
 * out of range throws {@link IllegalArgumentException}.
 */
@JsonAutoDetect(
        fieldVisibility = Visibility.NONE,
        getterVisibility = Visibility.NONE,
        isGetterVisibility = Visibility.NONE,
        setterVisibility = Visibility.NONE)
public abstract class MxOptimizer implements IUpdater {
    private static final long serialVersionUID = 1L;
    private static final AtomicBoolean WARNED_OF_NO_SIMD = new AtomicBoolean();

    private final String name;
    private volatile double rate;
    private volatile ISchedule schedule;

    MxOptimizer(Builder<?, ?> builder) {
        name = Ranges.text("name", builder.name, 200);
        if (builder.learningRate == null && builder.learningRateSchedule == null) {
            throw new IllegalArgumentException("learning_rate has no default for " + name + ": set one in [0, 10]");
        }
        setLrAndSchedule(Objects.requireNonNullElse(builder.learningRate, Double.NaN), builder.learningRateSchedule);
    }

    /** The name given to this optimizer, which is only a label. */
    @JsonProperty("name")
    public final String getName() {
        return name;
    }

    /** The names of the values of state that each weight or each row has, in the order in which they are stored. */
    public abstract List<String> slotNames();

    /** Whether the update depends on the weights themselves, so that in DL4J it needs a {@link WeightBinding}. */
    public boolean needsWeights() {
        return false;
    }

    /** The value at which a slot starts. */
    @Internal
    public double initialSlotValue(int slot) {
        return 0;
    }

    /** Whether a slot is a single number for each row, and not one for each weight. */
    @Internal
    public boolean isRowwise(int slot) {
        return false;
    }

    /** Whether it has such a slot, and so cannot train values that form no rows. */
    @Internal
    public final boolean needsRows() {
        return IntStream.range(0, slotNames().size()).anyMatch(this::isRowwise);
    }

    /** Refuses to train {@code what}, which has no rows, if the optimizer needs them. */
    @Internal
    public final void requireDenseForm(String what) {
        if (needsRows()) {
            throw new IllegalArgumentException(getClass().getSimpleName() + " keeps its state by row, so it trains"
                    + " only tables and the rows of embedding layers, not " + what
                    + ": use Adagrad there (MxAdagrad, or mxbridge.optimizers.adagrad in Python)");
        }
    }

    /** The coefficients of step {@code t}, counted from 1, at a learning rate that has been checked. */
    @Internal
    public abstract Rule rule(double learningRate, long t);

    /** Whether the rate may change from step to step. */
    @Internal
    public final boolean isScheduled() {
        return schedule != null;
    }

    /** Swaps a live rate for the equal one in the map, or else adds it there. */
    @Internal
    public final void shareLiveRate(Map<LiveRate, LiveRate> shared) {
        if (schedule instanceof LiveRate live) {
            schedule = shared.computeIfAbsent(live, first -> first);
        }
    }

    /** Takes a stored optimizer's rate or schedule, unless its own is live, which no file could have held. */
    @Internal
    public final void takeRateOf(MxOptimizer stored) {
        if (!(schedule instanceof LiveRate)) {
            setLrAndSchedule(stored.rate, stored.schedule);
        }
    }

    /** The settings other than the name and the rate, under their JSON names. */
    abstract Map<String, Object> settings();

    @Override
    public final boolean hasLearningRate() {
        return true;
    }

    @Override
    public final double getLearningRate(int iteration, int epoch) {
        ISchedule current = schedule;
        return current == null ? rate : checkedRate(current.valueAt(iteration, epoch));
    }

    @Override
    public final void setLrAndSchedule(double learningRate, ISchedule learningRateSchedule) {
        if (learningRateSchedule == null) { // with a schedule, DL4J passes NaN
            rate = checkedRate(learningRate);
        }
        schedule = learningRateSchedule;
    }

    @Override
    public final long stateSize(long numParams) {
        return slotNames().size() * numParams;
    }

    @Override
    public final MxGradientUpdater instantiate(INDArray viewArray, boolean initializeViewArray) {
        MxGradientUpdater updater = new MxGradientUpdater(this);
        updater.setStateViewArray(viewArray, null, 'c', initializeViewArray);
        return updater;
    }

    @Override
    public final MxGradientUpdater instantiate(Map<String, INDArray> updaterState, boolean initializeStateArrays) {
        MxGradientUpdater updater = new MxGradientUpdater(this);
        updater.setState(updaterState, initializeStateArrays);
        return updater;
    }

    @Override
    public final MxOptimizer clone() {
        try {
            MxOptimizer copy = (MxOptimizer) super.clone();
            copy.schedule = copy.schedule == null ? null : copy.schedule.clone();
            return copy;
        } catch (CloneNotSupportedException e) {
            throw new AssertionError(e);
        }
    }

    @Override
    public final boolean equals(Object other) {
        return other instanceof MxOptimizer that
                && getClass() == that.getClass()
                && name.equals(that.name)
                && rateOrSchedule().equals(that.rateOrSchedule())
                && settings().equals(that.settings());
    }

    @Override
    public final int hashCode() {
        return Objects.hash(getClass().getName(), name, rateOrSchedule(), settings());
    }

    @Override
    public final String toString() {
        StringBuilder text = new StringBuilder(getClass().getSimpleName() + "(learningRate=" + rateOrSchedule());
        storedSettings().forEach((setting, value) -> text.append(", " + setting + "=" + value));
        return text + ")";
    }

    /** Passes on {@code useFusionOptim}, having warned once if the SIMD kernels that it asks for are missing. */
    static boolean fusion(boolean wanted) {
        if (wanted && Kernels.whyNoSimd().isPresent() && !WARNED_OF_NO_SIMD.getAndSet(true)) {
            LoggerFactory.getLogger(MxOptimizer.class)
                    .warn(
                            "useFusionOptim asks for SIMD, but {}",
                            Kernels.whyNoSimd().get());
        }
        return wanted;
    }

    static double checkedAccumulator(double initialAccumulatorValue) {
        return Ranges.positive("initial_accumulator_value", initialAccumulatorValue, 1);
    }

    private static double checkedRate(double learningRate) {
        return Ranges.closed("learning_rate", learningRate, 0, 10);
    }

    private Object rateOrSchedule() {
        ISchedule current = schedule;
        return current == null ? rate : current;
    }

    @JsonProperty("learningRate")
    private Double storedRate() {
        if (schedule instanceof LiveRate live) {
            return live.last();
        }
        return schedule == null ? rate : null;
    }

    @JsonProperty("learningRateSchedule")
    private ISchedule storedSchedule() {
        return schedule instanceof LiveRate ? null : schedule;
    }

    @JsonAnyGetter
    private Map<String, Object> storedSettings() {
        return new TreeMap<>(settings());
    }

    /**
     * The settings that every optimizer has.
     *
     * @param <B> the builder itself
     * @param <O> the optimizer that it builds
     */
    @JsonAutoDetect(fieldVisibility = Visibility.ANY)
    public abstract static class Builder<B extends Builder<B, O>, O extends MxOptimizer> {
        private String name;
        private Double learningRate;
        private ISchedule learningRateSchedule;

        Builder(String name, Double learningRate) {
            this.name = name;
            this.learningRate = learningRate;
        }

        /** Sets a constant learning rate, in [0, 10]. */
        public final B learningRate(double value) {
            learningRate = value;
            learningRateSchedule = null;
            return self();
        }

        /** Sets a schedule, whose values must be in [0, 10]. A table passes it its step, and epoch 0. */
        public final B learningRate(ISchedule schedule) {
            learningRate = null;
            learningRateSchedule = schedule;
            return self();
        }

        /** Sets a label of 1 to 200 characters. */
        public final B name(String value) {
            name = value;
            return self();
        }

        /** Checks the settings and builds the optimizer. */
        public abstract O build();

        @SuppressWarnings("unchecked")
        private B self() {
            return (B) this;
        }
    }
}
