package io.mxbridge.dl4j.internal;

import io.mxbridge.internal.LiveRate;
import io.mxbridge.optim.MxOptimizer;
import java.io.IOException;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.conf.ComputationGraphConfiguration;
import org.deeplearning4j.nn.conf.MultiLayerConfiguration;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.graph.LayerVertex;
import org.deeplearning4j.nn.conf.layers.BaseLayer;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.samediff.SameDiffVertex;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.learning.config.IUpdater;

/** The configuration of either kind of network, for which DL4J has no common type. */
public sealed interface Blueprint {
    /** Takes a configuration or a network of either kind. */
    static Blueprint of(Object source) {
        if (source instanceof MultiLayerNetwork network) {
            return new Stack(network.getLayerWiseConfigurations());
        }
        if (source instanceof ComputationGraph graph) {
            return new Graph(graph.getConfiguration());
        }
        if (source instanceof MultiLayerConfiguration conf) {
            return new Stack(conf);
        }
        if (source instanceof ComputationGraphConfiguration conf) {
            return new Graph(conf);
        }
        throw new IllegalArgumentException("expected a MultiLayerNetwork, a ComputationGraph, or the configuration"
                + " that build() returns for one, got "
                + (source == null ? null : source.getClass().getSimpleName()));
    }

    static Blueprint fromJson(String json) throws IOException {
        return NeuralNetConfiguration.mapper().readTree(json).has("vertices")
                ? new Graph(ComputationGraphConfiguration.fromJson(json))
                : new Stack(MultiLayerConfiguration.fromJson(json));
    }

    String toJson();

    /** The layers, with wrappers replaced by what they hold. */
    Stream<Layer> layers();

    int iteration();

    void setIteration(int iteration);

    int epoch();

    void setEpoch(int epoch);

    /** DL4J's clone, with what that drops from a graph. */
    Blueprint cloned();

    /** Creates a network on this very configuration, which takes over these parameters, or draws new ones for null. */
    Model build(INDArray params);

    /** A clone with updaters of its own. DL4J's shares them, so that setLearningRate would reach both. */
    default Blueprint copy() {
        Blueprint copy = cloned();
        Map<IUpdater, IUpdater> clones = new IdentityHashMap<>();
        UnaryOperator<IUpdater> own =
                updater -> updater == null ? null : clones.computeIfAbsent(updater, IUpdater::clone);
        copy.layers()
                .filter(BaseLayer.class::isInstance)
                .map(BaseLayer.class::cast)
                .forEach(layer -> {
                    layer.setIUpdater(own.apply(layer.getIUpdater()));
                    layer.setBiasUpdater(own.apply(layer.getBiasUpdater()));
                });
        copy.shareLiveRates();
        return copy;
    }

    /** Those of the updaters that are ours. */
    default Stream<MxOptimizer> optimizers() {
        return ours(layers().flatMap(layer -> layer instanceof BaseLayer base
                ? Stream.of(base.getIUpdater(), base.getBiasUpdater())
                : layer.initializer().paramKeys(layer).stream().map(layer::getUpdaterByParam)));
    }

    /**
     * Gives the layers that have one live rate one last value. DL4J asks only a block's first updater for its rate, so
     * the others would be stored with another, and the block would split on loading and scramble its slots.
     */
    default void shareLiveRates() {
        Map<LiveRate, LiveRate> shared = new HashMap<>();
        optimizers().forEach(optimizer -> optimizer.shareLiveRate(shared));
    }

    private static Stream<MxOptimizer> ours(Stream<IUpdater> updaters) {
        return updaters.filter(MxOptimizer.class::isInstance).map(MxOptimizer.class::cast);
    }

    private static Stream<Layer> unwrapped(List<NeuralNetConfiguration> confs) {
        return confs.stream().flatMap(conf -> Layers.unwrapped(conf.getLayer()));
    }

    /** That of a {@link MultiLayerNetwork}. */
    record Stack(MultiLayerConfiguration conf) implements Blueprint {
        @Override
        public String toJson() {
            return conf.toJson();
        }

        @Override
        public Stream<Layer> layers() {
            return unwrapped(Layers.of(conf));
        }

        @Override
        public int iteration() {
            return conf.getIterationCount();
        }

        @Override
        public void setIteration(int iteration) {
            conf.setIterationCount(iteration);
        }

        @Override
        public int epoch() {
            return conf.getEpochCount();
        }

        @Override
        public void setEpoch(int epoch) {
            conf.setEpochCount(epoch);
        }

        @Override
        public Blueprint cloned() {
            MultiLayerConfiguration clone = conf.clone();
            Layers.of(clone).forEach(Layers::separateWrapped);
            return new Stack(clone);
        }

        @Override
        public Model build(INDArray params) {
            if (params != null) {
                conf.setDataType(params.dataType());
            }
            MultiLayerNetwork network = new MultiLayerNetwork(conf);
            network.init(params, false);
            return network;
        }
    }

    /** That of a {@link ComputationGraph}. */
    record Graph(ComputationGraphConfiguration conf) implements Blueprint {
        @Override
        public String toJson() {
            return conf.toJson();
        }

        @Override
        public Stream<Layer> layers() {
            return unwrapped(Layers.of(conf));
        }

        @Override
        public int iteration() {
            return conf.getIterationCount();
        }

        @Override
        public void setIteration(int iteration) {
            conf.setIterationCount(iteration);
        }

        @Override
        public int epoch() {
            return conf.getEpochCount();
        }

        @Override
        public void setEpoch(int epoch) {
            conf.setEpochCount(epoch);
        }

        /** The vertices come first: a copy has the very same ones, so its layers must take their rates. */
        @Override
        public Stream<MxOptimizer> optimizers() {
            Stream<IUpdater> ofVertices = conf.getVertices().values().stream()
                    .flatMap(vertex -> vertex instanceof SameDiffVertex own
                            ? Stream.of(own.getUpdater(), own.getBiasUpdater())
                            : Stream.empty());
            return Stream.concat(ours(ofVertices), Blueprint.super.optimizers());
        }

        @Override
        public Blueprint cloned() {
            ComputationGraphConfiguration clone = conf.clone();
            Layers.of(clone).forEach(Layers::separateWrapped);
            // Other vertices forget settings when cloned, such as a merge's axis. Training does not change them.
            clone.getVertices()
                    .replaceAll((name, vertex) -> vertex instanceof LayerVertex
                            ? vertex
                            : conf.getVertices().get(name));
            clone.setIterationCount(conf.getIterationCount());
            clone.setEpochCount(conf.getEpochCount());
            clone.setTopologicalOrder(conf.getTopologicalOrder()); // the order of the parameters
            clone.setTopologicalOrderStr(conf.getTopologicalOrderStr());
            return new Graph(clone);
        }

        @Override
        public Model build(INDArray params) {
            if (params != null) {
                conf.setDataType(params.dataType());
            }
            ComputationGraph graph = new ComputationGraph(conf);
            graph.init(params, false);
            return graph;
        }
    }
}
