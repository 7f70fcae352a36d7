package io.mxbridge.dl4j.internal.embedding;

import io.mxbridge.internal.memory.ForeignArrays;
import io.mxbridge.internal.memory.NdArrays;
import io.mxbridge.internal.table.GroupEngine;
import io.mxbridge.internal.table.PendingGradient;
import io.mxbridge.internal.table.PendingStep;
import io.mxbridge.internal.table.TableEngine;
import io.mxbridge.internal.table.batch.JaggedBatch;
import io.mxbridge.table.DivergenceException;
import io.mxbridge.table.EmbeddingTable;
import java.lang.ref.Cleaner;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.deeplearning4j.nn.conf.GradientNormalization;
import org.deeplearning4j.nn.conf.layers.FeedForwardLayer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.regularization.Regularization;
import org.nd4j.linalg.learning.regularization.Regularization.ApplyStep;
import org.nd4j.linalg.ops.transforms.Transforms;

/**
 * A table as the layers of one network use it: it sums their gradients, and takes one step for them all.
 *
 * <p>The step does for the batch's rows what DL4J does for parameters, in the same order: normalize, regularize, update,
 * decay.
 */
final class LayerTable {
    private final EmbeddingTable rows;
    private final GroupEngine group;
    private final FeedForwardLayer settings;
    /** The layers, by their index, whose gradients are in the sum. */
    private final Set<Integer> heard = new HashSet<>();

    /** Null between steps. */
    private PendingGradient gradient;

    private Cleaner.Cleanable release;
    private boolean shared;
    private int iteration;
    private int epoch;
    private double rate;

    /** @param settings any of its layers, since they agree */
    LayerTable(EmbeddingTable rows, FeedForwardLayer settings) {
        this.rows = rows;
        this.settings = settings;
        group = rows.engine().alone();
    }

    EmbeddingTable rows() {
        return rows;
    }

    FeedForwardLayer settings() {
        return settings;
    }

    PendingGradient gradient() {
        return gradient;
    }

    boolean isShared() {
        return shared;
    }

    void markShared() {
        shared = true;
    }

    /** Writes the rows to a float32 array in 'c' order. */
    void lookup(IdBatch ids, boolean training, INDArray out) {
        try (JaggedBatch batch = ids.in(group)) {
            group.lookup(batch, training, group.apart(batch, NdArrays.address(out, "the rows")));
        }
    }

    /** Adds a layer's gradients. If it was heard before, the last backward pass took no step, and is forgotten. */
    void add(HashEmbedding layer, IdBatch ids, long gradients) {
        if (heard.contains(layer.getIndex())) {
            forget();
        }
        if (gradient == null) {
            gradient = new PendingGradient(rows.engine());
            release = TableEngine.CLEANER.register(this, gradient::close); // in case no step follows
        }
        heard.add(layer.getIndex());
        iteration = layer.getIterationCount();
        epoch = layer.getEpochCount();
        rate = layer.layerConf().getIUpdater().getLearningRate(iteration, epoch);
        try (JaggedBatch batch = ids.in(group)) {
            gradient.add(batch.table(0), group.apart(batch, gradients), 1);
        }
    }

    /** Takes the step, if one is due. */
    void step() {
        if (gradient == null) {
            return;
        }
        try {
            List<Regularization> penalties = Objects.requireNonNullElse(settings.getRegularization(), List.of());
            GradientNormalization normalization =
                    Objects.requireNonNullElse(settings.getGradientNormalization(), GradientNormalization.None);
            // Norms and penalties count a row once, and leave out padding and ids that are not admitted yet.
            if (penalties.isEmpty() && normalization == GradientNormalization.None || gradient.dropRowless() == 0) {
                update();
            } else {
                update(normalization, penalties);
            }
        } finally {
            forget();
        }
    }

    void forget() {
        heard.clear();
        if (gradient != null) {
            release.clean();
            gradient = null;
        }
    }

    private void update(GradientNormalization normalization, List<Regularization> penalties) {
        INDArray sums = ForeignArrays.view(gradient.sums(), DataType.FLOAT, gradient.size(), rows.dim());
        INDArray keys = ForeignArrays.view(gradient.keys(), DataType.INT64, gradient.size());
        normalize(sums, normalization, settings.getGradientNormalizationThreshold());
        boolean decays = penalties.stream().anyMatch(each -> each.applyStep() == ApplyStep.POST_UPDATER);
        // Left to the garbage collector, these would pile up outside the heap.
        try (INDArray before = NdArrays.detached(() -> rows.lookup(keys, false));
                INDArray decay = decays ? NdArrays.detached(() -> Nd4j.zerosLike(before)) : null) {
            for (Regularization each : penalties) {
                each.apply(before, each.applyStep() == ApplyStep.POST_UPDATER ? decay : sums, rate, iteration, epoch);
            }
            update();
            if (decays) {
                try (INDArray after = NdArrays.detached(() -> rows.lookup(keys, false))) {
                    rows.assign(keys, after.subi(decay));
                }
            }
        }
    }

    private void update() {
        rows.setLearningRate(rate);
        try (PendingStep step =
                new PendingStep(new PendingGradient[] {gradient}, new String[] {""}, new double[] {rate})) {
            step.apply();
        } catch (IllegalArgumentException refusal) { // the shapes are right, so it is the network's own values
            throw (DivergenceException) new DivergenceException("the gradients of " + HashLayers.label(settings)
                            + " are not finite, or above 1e15, and its table took no step:"
                            + " lower the learning rate, or scale the data")
                    .initCause(refusal);
        }
    }

    private static void normalize(INDArray gradients, GradientNormalization normalization, double threshold) {
        switch (normalization) {
            case None -> {}
            case ClipElementWiseAbsoluteValue ->
                Transforms.max(Transforms.min(gradients, threshold, false), -threshold, false);
            case ClipL2PerLayer, ClipL2PerParamType -> {
                double norm = gradients.norm2Number().doubleValue();
                gradients.muli(norm > threshold ? threshold / norm : 1);
            }
            case RenormalizeL2PerLayer, RenormalizeL2PerParamType -> {
                double norm = gradients.norm2Number().doubleValue();
                gradients.divi(norm > 0 ? norm : 1);
            }
        }
    }
}
