package io.mxbridge.dl4j;

import io.mxbridge.dl4j.internal.embedding.HashLayers;
import io.mxbridge.dl4j.internal.network.LayerWrappers;
import io.mxbridge.dl4j.internal.network.NetworkAdapter;
import io.mxbridge.internal.Internal;
import io.mxbridge.optim.MxOptimizer;
import io.mxbridge.optim.RowBinding;
import io.mxbridge.optim.WeightBinding;
import java.util.ArrayList;
import java.util.List;
import org.deeplearning4j.nn.api.OptimizationAlgorithm;
import org.deeplearning4j.nn.conf.ComputationGraphConfiguration;
import org.deeplearning4j.nn.conf.MultiLayerConfiguration;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.layers.BaseLayer;
import org.deeplearning4j.nn.conf.layers.EmbeddingLayer;
import org.deeplearning4j.nn.conf.layers.EmbeddingSequenceLayer;
import org.deeplearning4j.nn.conf.layers.FeedForwardLayer;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.misc.FrozenLayer;
import org.deeplearning4j.nn.conf.layers.misc.FrozenLayerWithBackprop;
import org.deeplearning4j.nn.conf.layers.samediff.AbstractSameDiffLayer;
import org.deeplearning4j.nn.conf.layers.samediff.SameDiffVertex;
import org.deeplearning4j.nn.conf.stepfunctions.DefaultStepFunction;
import org.deeplearning4j.nn.conf.stepfunctions.GradientStepFunction;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.TrainingConfig;
import org.nd4j.linalg.learning.config.IUpdater;
import org.nd4j.linalg.learning.regularization.Regularization;
import org.nd4j.linalg.learning.regularization.Regularization.ApplyStep;

/**
 * Binds the optimizers to a model's weights, which DL4J does not show to an updater.
 *
 * <p>Ftrl, AdamW and SGD with decay need this, and throw at their first step without it. For every optimizer it makes
 * {@link EmbeddingLayer} and {@link EmbeddingSequenceLayer} lazy: rows outside the batch keep their weights and slots.
 *
 * <pre>{@code
 * MultiLayerNetwork net = new MultiLayerNetwork(MxUpdaters.install(conf));
 * }</pre>
 *
 * <p>Each method changes its argument and returns it. The binding is part of the configuration, so it is saved and
 * cloned with it. Installing twice does no harm, and is needed after transfer learning has changed a layer. Where an
 * optimizer needs weights or rows that cannot be bound, an {@link IllegalArgumentException} names the way out.
 */
public final class MxUpdaters {
    private MxUpdaters() {}

    /** Binds every layer that needs it. */
    public static MultiLayerConfiguration install(MultiLayerConfiguration conf) {
        return installAny(conf);
    }

    /** Binds every layer and vertex that needs it. */
    public static ComputationGraphConfiguration install(ComputationGraphConfiguration conf) {
        return installAny(conf);
    }

    /** Binds a network that has been built already, as by transfer learning. */
    public static MultiLayerNetwork install(MultiLayerNetwork network) {
        return installAny(network);
    }

    /** Binds a graph that has been built already, as by transfer learning. */
    public static ComputationGraph install(ComputationGraph graph) {
        return installAny(graph);
    }

    /** Binds all of SameDiff's variables. */
    public static TrainingConfig install(TrainingConfig config) {
        requireDenseForm(config.getUpdater(), "SameDiff's variables");
        boolean needed = needsWeights(config.getUpdater());
        if (needed && !config.isMinimize()) {
            throw new IllegalArgumentException(nameOf(config.getUpdater())
                    + " cannot maximize, since its update depends on the weights: minimize the negated loss");
        }
        config.setRegularization(bound(config.getRegularization(), needed));
        return config;
    }

    /** Binds the training configuration that has been set. */
    public static SameDiff install(SameDiff graph) {
        if (graph.getTrainingConfig() == null) {
            throw new IllegalArgumentException("the SameDiff has no updater yet: call setTrainingConfig first");
        }
        install(graph.getTrainingConfig());
        return graph;
    }

    /** Binds a network or a configuration of either kind. */
    @Internal
    public static <T> T installAny(T source) {
        NetworkAdapter network = NetworkAdapter.of(source);
        HashLayers.in(network); // refuses a name that is there twice
        network.shareLiveRates();
        network.confs().forEach(MxUpdaters::bind);
        network.vertices(SameDiffVertex.class).forEach(vertex -> {
            requireDenseForm(vertex.getUpdater(), "the weights of a vertex");
            requireDenseForm(vertex.getBiasUpdater(), "the biases of a vertex");
            boolean needed = needsWeights(vertex.getUpdater()) || needsWeights(vertex.getBiasUpdater());
            vertex.setRegularization(bound(vertex.getRegularization(), needed));
            vertex.setRegularizationBias(bound(vertex.getRegularizationBias(), needed));
        });
        return source;
    }

    private static void bind(NeuralNetConfiguration conf) {
        if (conf.getLayer() instanceof FrozenLayer) { // DL4J gives it NoOp, whatever it holds
            return;
        }
        LayerWrappers.unwrapped(conf.getLayer()).forEach(layer -> {
            if (layer instanceof BaseLayer base && !HashLayers.isOne(layer)) {
                boolean needed = needsWeights(base.getIUpdater()) || needsWeights(base.getBiasUpdater());
                base.setRegularization(isLazy(base) ? boundByRow(base) : bound(base.getRegularization(), needed));
                base.setRegularizationBias(bound(base.getRegularizationBias(), needed));
            } else if (layer instanceof AbstractSameDiffLayer custom) {
                boolean needed = needsWeights(custom.getUpdater()) || needsWeights(custom.getBiasUpdater());
                custom.setRegularization(bound(custom.getRegularization(), needed));
                custom.setRegularizationBias(bound(custom.getRegularizationBias(), needed));
            }
            for (String parameter : layer.initializer().paramKeys(layer)) {
                if (!(layer instanceof BaseLayer base
                        && isLazy(base)
                        && layer.initializer().isWeightParam(layer, parameter))) {
                    requireDenseForm(
                            layer.getUpdaterByParam(parameter),
                            "'" + parameter + "' of the " + layer.getClass().getSimpleName() + " '"
                                    + layer.getLayerName() + "'");
                }
                if (needsWeights(layer.getUpdaterByParam(parameter))) {
                    requireTrueFormula(conf, layer, parameter);
                }
            }
        });
    }

    private static void requireTrueFormula(NeuralNetConfiguration conf, Layer layer, String parameter) {
        String refusal = nameOf(layer.getUpdaterByParam(parameter)) + " cannot train the "
                + layer.getClass().getSimpleName() + " '" + layer.getLayerName() + "': ";
        List<Regularization> regularizations = layer.getRegularizationByParam(parameter);
        if (regularizations == null || regularizations.stream().noneMatch(MxUpdaters::isBinding)) {
            throw new IllegalArgumentException(refusal + "it needs the weights, and DL4J does not show '" + parameter
                    + "'. Give that layer an updater that does not, such as .updater(new MxLazyAdam())");
        }
        if (conf.getLayer() instanceof FrozenLayerWithBackprop) {
            throw new IllegalArgumentException(refusal + "FrozenLayerWithBackprop still runs the updater, whose zero"
                    + " gradient would move the weights. Give that layer .updater(new NoOp())");
        }
        if (conf.getOptimizationAlgo() != OptimizationAlgorithm.STOCHASTIC_GRADIENT_DESCENT
                || conf.getStepFunction() instanceof DefaultStepFunction
                || conf.getStepFunction() instanceof GradientStepFunction) {
            throw new IllegalArgumentException(refusal + "its update must be subtracted as it is."
                    + " Leave optimizationAlgo and stepFunction at their defaults");
        }
    }

    private static void requireDenseForm(IUpdater updater, String what) {
        if (updater instanceof MxOptimizer optimizer) {
            optimizer.requireDenseForm(what);
        }
    }

    private static boolean isLazy(BaseLayer layer) {
        return (layer instanceof EmbeddingLayer || layer instanceof EmbeddingSequenceLayer)
                && layer.getIUpdater() instanceof MxOptimizer;
    }

    private static List<Regularization> boundByRow(BaseLayer embedding) {
        int rows = Math.toIntExact(((FeedForwardLayer) embedding).getNIn());
        int columns = Math.toIntExact(((FeedForwardLayer) embedding).getNOut());
        List<Regularization> list = bound(embedding.getRegularization(), false);
        if (list == null) {
            list = new ArrayList<>();
        }
        if (list.stream().anyMatch(other -> other.applyStep() == ApplyStep.POST_UPDATER)) {
            list.add(new RowBinding(rows, columns, ApplyStep.POST_UPDATER));
        }
        list.add(0, new RowBinding(rows, columns, ApplyStep.BEFORE_UPDATER));
        return list;
    }

    /** Always a new list, since DL4J shares one between layers. Null stays null where there is nothing to add. */
    private static List<Regularization> bound(List<Regularization> regularizations, boolean needed) {
        if (regularizations == null && !needed) {
            return null;
        }
        List<Regularization> list = new ArrayList<>(regularizations == null ? List.of() : regularizations);
        list.removeIf(MxUpdaters::isBinding);
        if (needed) {
            list.add(0, new WeightBinding());
        }
        return list;
    }

    private static boolean isBinding(Regularization regularization) {
        return regularization instanceof WeightBinding || regularization instanceof RowBinding;
    }

    private static boolean needsWeights(IUpdater updater) {
        return updater instanceof MxOptimizer optimizer && optimizer.needsWeights();
    }

    private static String nameOf(IUpdater updater) {
        return updater.getClass().getSimpleName();
    }
}
