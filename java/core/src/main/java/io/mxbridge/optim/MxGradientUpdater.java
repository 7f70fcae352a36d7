package io.mxbridge.optim;

import io.mxbridge.internal.Internal;
import io.mxbridge.internal.kernel.ArrayKernel;
import io.mxbridge.internal.kernel.DenseStep;
import io.mxbridge.internal.kernel.Kernel;
import io.mxbridge.internal.kernel.Kernel.Mode;
import io.mxbridge.internal.kernel.Kernels;
import io.mxbridge.internal.kernel.Rule;
import io.mxbridge.internal.memory.DenseView;
import io.mxbridge.internal.memory.NdArrays;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.indexing.NDArrayIndex;
import org.nd4j.linalg.learning.GradientUpdater;

/**
 * Runs an {@link MxOptimizer} on dense float32 or float64 arrays.
 *
 * <p>The caller owns the state, which is one slot after another with nothing else. As in DL4J, gradients and results
 * are not checked for NaN. An updater is for one thread at a time.
 *
 * <p>On ND4J's CPU backend it runs the fused kernels, and on any other ND4J's own operations.
 *
 * <p>DL4J sizes a slot by the number of weights, so a row-wise slot uses only the first column of its room.
 */
public final class MxGradientUpdater implements GradientUpdater<MxOptimizer> {
    /** The share of a variable's norm that is left. */
    private static final double ERASED_BELOW = 0.2;

    private static final Set<String> WARNED_OF = ConcurrentHashMap.newKeySet();

    private final MxOptimizer config;
    private List<INDArray> slots = List.of();
    /** The order, 'c' or 'f', in which the slots lie, and in which other arrays are therefore walked. */
    private char order = 'c';

    MxGradientUpdater(MxOptimizer config) {
        this.config = config;
    }

    @Override
    public MxOptimizer getConfig() {
        return config;
    }

    @Override
    public Map<String, INDArray> getState() {
        Map<String, INDArray> state = new LinkedHashMap<>();
        for (int slot = 0; slot < slots.size(); slot++) {
            state.put(config.slotNames().get(slot), slots.get(slot));
        }
        return state;
    }

    @Override
    public void setState(Map<String, INDArray> stateMap, boolean initialize) {
        Set<String> given = stateMap == null ? Set.of() : stateMap.keySet();
        if (!given.equals(Set.copyOf(config.slotNames()))) {
            throw new IllegalArgumentException(
                    "the state must have the slots " + config.slotNames() + ", got " + given);
        }
        List<INDArray> arrays =
                config.slotNames().stream().map(name -> stateMap.get(name)).toList();
        adopt(arrays, arrays.stream().allMatch(array -> NdArrays.isDense(array, 'c')) ? 'c' : 'f', initialize);
    }

    /** Takes a vector of {@code stateSize} values. With a null shape, each slot is a vector too. */
    @Override
    public void setStateViewArray(INDArray viewArray, long[] gradientShape, char gradientOrder, boolean initialize) {
        int count = config.slotNames().size();
        List<INDArray> arrays = new ArrayList<>();
        if (count > 0) {
            long length = NdArrays.requireLive(viewArray, "the state view").length() / count;
            if (length * count != viewArray.length() || !NdArrays.isDense(viewArray, 'c')) {
                throw new IllegalArgumentException("the state view must be a contiguous vector that splits into "
                        + count + " slots, got shape " + Arrays.toString(viewArray.shape()));
            }
            INDArray flat = viewArray.reshape(viewArray.length());
            for (int slot = 0; slot < count; slot++) {
                INDArray values = flat.get(NDArrayIndex.interval(slot * length, (slot + 1) * length));
                arrays.add(gradientShape == null ? values : values.reshape(gradientOrder, gradientShape));
            }
        }
        adopt(arrays, gradientOrder, initialize);
    }

    /**
     * Replaces the gradient by the update, which the caller subtracts from the weights. Under a {@link RowBinding},
     * rows whose gradient is all zero get no update and keep their slots.
     *
     * @throws IllegalStateException if the optimizer needs the weights and no {@link WeightBinding} has handed them over
     * @throws IllegalArgumentException if it needs rows, and part of the gradient is under no {@link RowBinding}
     */
    @Override
    public void applyUpdater(INDArray gradient, int iteration, int epoch) {
        List<WeightHandoff.Slice> slices = WeightHandoff.ofThisThread().take(gradient, iteration);
        requireFit(gradient, "the gradient");
        if (config.needsWeights() && slices.stream().anyMatch(slice -> slice.weights() == null)) {
            throw new IllegalStateException(config.getClass().getSimpleName()
                    + " needs the weights, which DL4J does not give an updater: call MxUpdaters.install on the"
                    + " configuration, the network or the SameDiff before fitting, and again after transfer learning");
        }
        if (slices.stream().anyMatch(slice -> slice.rows() == null)) {
            config.requireDenseForm("other weights (DL4J's embedding layers have rows only after MxUpdaters.install)");
        }
        if (ArrayKernel.isChosen()) {
            gradient.assign(new ArrayUpdate(config, rule(iteration, epoch), slots, order).of(gradient, slices));
        } else {
            Kernel kernel = Kernels.of(rule(iteration, epoch), gradient.dataType(), Mode.TO_UPDATE);
            try (DenseView update = DenseView.writing(gradient, "the gradient", order)) {
                for (WeightHandoff.Slice slice : slices) {
                    run(kernel, slice, update.address(), gradient.dataType().width());
                }
            }
        }
        if (iteration == 0 && config instanceof MxFtrl && slices.stream().anyMatch(slice -> erases(slice, gradient))) {
            warnOfErasing();
        }
    }

    /** Updates the weights in place, in one pass that leaves the gradient as it is. This needs no binding. */
    public void applyToWeights(INDArray weights, INDArray gradient, int iteration, int epoch) {
        requireFit(weights, "the weights");
        NdArrays.requireLive(gradient, "the gradient");
        if (gradient.dataType() != weights.dataType() || !Arrays.equals(gradient.shape(), weights.shape())) {
            throw new IllegalArgumentException(
                    "the gradient must be " + describe(weights) + " like the weights, got " + describe(gradient));
        }
        if (ArrayKernel.isChosen()) {
            config.requireDenseForm("a dense array");
            List<WeightHandoff.Slice> whole = List.of(new WeightHandoff.Slice(0, weights.length(), weights, null));
            weights.subi(new ArrayUpdate(config, rule(iteration, epoch), slots, order).of(gradient, whole));
            return;
        }
        try (DenseView w = DenseView.writing(weights, "the weights", order);
                DenseView g = DenseView.reading(gradient, "the gradient", order)) {
            applyToWeights(w.address(), g.address(), weights.dataType(), weights.length(), iteration, epoch);
        }
    }

    /** The same on raw memory, whose type and length must be those of the slots. */
    @Internal
    public void applyToWeights(long weights, long gradient, DataType type, long length, long iteration, int epoch) {
        config.requireDenseForm("a dense array");
        Kernel kernel = Kernels.of(rule(iteration, epoch), type, Mode.IN_PLACE);
        DenseStep.run(kernel, weights, gradient, slotAddress(0), slotAddress(1), length * type.width());
        Reference.reachabilityFence(this);
    }

    private boolean erases(WeightHandoff.Slice slice, INDArray update) {
        INDArray own = update.reshape(order, new long[] {update.length()})
                .get(NDArrayIndex.interval(slice.offset(), slice.offset() + slice.length()));
        INDArray weights = slice.weights().reshape(order, new long[] {slice.length()});
        return weights.distance2(own) < ERASED_BELOW * weights.norm2Number().doubleValue();
    }

    /** By the JDK's logger, which shows it on stderr where SLF4J has no binding, as in Python. */
    private void warnOfErasing() {
        if (WARNED_OF.add(config.toString())) {
            System.getLogger(MxGradientUpdater.class.getName())
                    .log(
                            System.Logger.Level.WARNING,
                            "Ftrl's first step nearly erased the initial weights, so hidden layers"
                                    + " may never learn: start its initial accumulator value at about 1e-6. It was "
                                    + config);
        }
    }

    private Rule rule(long iteration, int epoch) {
        double rate = config.getLearningRate((int) Math.min(iteration, Integer.MAX_VALUE), epoch);
        return config.rule(rate, iteration + 1);
    }

    private void run(Kernel kernel, WeightHandoff.Slice slice, long update, int width) {
        long offset = slice.offset() * width;
        long g = update + offset;
        long first = slotAddress(0) + offset;
        long second = slotAddress(1) + offset;
        try (DenseView weights =
                config.needsWeights() ? DenseView.reading(slice.weights(), "the weights", order) : null) {
            long w = weights == null ? 0 : weights.address();
            if (!(slice.rows() instanceof TouchedRows rows)) {
                DenseStep.run(kernel, w, g, first, second, slice.length() * width);
            } else if (config.needsRows()) {
                rows.forEachRow(g, (values, bytes, row) -> kernel.apply(0, values, first + row * width, 0, bytes));
                rows.zeroOthers(g);
            } else {
                rows.forEachStretch(
                        (from, to) -> kernel.apply(w + from, g + from, first + from, second + from, to - from));
                rows.zeroOthers(g);
            }
        }
        Reference.reachabilityFence(this);
    }

    private long slotAddress(int slot) {
        return slot < slots.size() ? NdArrays.address(slots.get(slot), "the state") : 0;
    }

    private void adopt(List<INDArray> arrays, char arrayOrder, boolean initialize) {
        for (INDArray array : arrays) {
            DataType type = NdArrays.requireLive(array, "the state").dataType();
            if (type != DataType.FLOAT && type != DataType.DOUBLE) {
                throw new IllegalArgumentException("the state must be FLOAT or DOUBLE, got " + type);
            }
            if (!NdArrays.isDense(array, arrayOrder) || !describe(array).equals(describe(arrays.get(0)))) {
                throw new IllegalArgumentException("the slots must be contiguous, and alike in type, shape and order");
            }
        }
        slots = arrays;
        order = arrayOrder;
        for (int slot = 0; initialize && slot < slots.size(); slot++) {
            INDArray values = slots.get(slot);
            double initial = config.initialSlotValue(slot);
            boolean underflows = values.dataType() == DataType.FLOAT && initial > 0 && initial < Float.MIN_NORMAL;
            values.assign(underflows ? Float.MIN_NORMAL : initial);
        }
    }

    private void requireFit(INDArray array, String name) {
        NdArrays.requireLive(array, name);
        if (!slots.isEmpty()
                && (array.dataType() != slots.get(0).dataType()
                        || array.length() != slots.get(0).length())) {
            throw new IllegalArgumentException(
                    name + " must be " + describe(slots.get(0)) + " like the state, got " + describe(array));
        }
    }

    private static String describe(INDArray array) {
        return array.dataType() + Arrays.toString(array.shape());
    }
}
