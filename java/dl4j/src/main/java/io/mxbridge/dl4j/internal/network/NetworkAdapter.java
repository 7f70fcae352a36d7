package io.mxbridge.dl4j.internal.network;

import io.mxbridge.internal.LiveRate;
import io.mxbridge.optim.MxOptimizer;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.api.Trainable;
import org.deeplearning4j.nn.conf.BackpropType;
import org.deeplearning4j.nn.conf.ComputationGraphConfiguration;
import org.deeplearning4j.nn.conf.MultiLayerConfiguration;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.graph.LayerVertex;
import org.deeplearning4j.nn.conf.layers.BaseLayer;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.samediff.SameDiffVertex;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.nn.updater.BaseMultiLayerUpdater;
import org.deeplearning4j.optimize.api.TrainingListener;
import org.deeplearning4j.optimize.solvers.BaseOptimizer;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.MultiDataSet;
import org.nd4j.linalg.learning.config.IUpdater;
import org.nd4j.linalg.schedule.ISchedule;
import org.nd4j.shade.guava.primitives.Ints;

/**
 * One type for DL4J's two kinds of network, which do the same things under different names.
 *
 * <p>A bare configuration is held as a network that was never initialized, which has no parameters and costs next to
 * nothing.
 */
public final class NetworkAdapter {
    // One of these is null.
    private final MultiLayerNetwork stack;
    private final ComputationGraph graph;

    private NetworkAdapter(MultiLayerNetwork stack, ComputationGraph graph) {
        this.stack = stack;
        this.graph = graph;
    }

    /** Takes a network of either kind, or its configuration. */
    public static NetworkAdapter of(Object source) {
        if (source instanceof MultiLayerNetwork network) {
            return new NetworkAdapter(network, null);
        } else if (source instanceof ComputationGraph graph) {
            return new NetworkAdapter(null, graph);
        } else if (source instanceof MultiLayerConfiguration conf) {
            return of(new MultiLayerNetwork(conf));
        } else if (source instanceof ComputationGraphConfiguration conf) {
            return of(new ComputationGraph(conf));
        }
        throw new IllegalArgumentException("expected a MultiLayerNetwork, a ComputationGraph, or the configuration"
                + " that build() returns for one, got "
                + (source == null ? null : source.getClass().getSimpleName()));
    }

    public static NetworkAdapter fromJson(String json) throws IOException {
        boolean graph = NeuralNetConfiguration.mapper().readTree(json).has("vertices");
        return of(graph ? ComputationGraphConfiguration.fromJson(json) : MultiLayerConfiguration.fromJson(json));
    }

    /** Takes the arrays of the inputs and then of the outputs, and a mask or null for each. */
    public static MultiDataSet batchOf(int inputs, INDArray[] arrays, INDArray[] masks) {
        return new MultiDataSet(
                Arrays.copyOf(arrays, inputs),
                unlessAllNull(Arrays.copyOfRange(arrays, inputs, arrays.length)),
                unlessAllNull(Arrays.copyOf(masks, inputs)),
                unlessAllNull(Arrays.copyOfRange(masks, inputs, masks.length)));
    }

    public Model model() {
        return graph != null ? graph : stack;
    }

    public boolean isGraph() {
        return graph != null;
    }

    public String toJson() {
        return graph != null ? graphConf().toJson() : stackConf().toJson();
    }

    public List<Endpoint> inputs() {
        return graph != null
                ? graphConf().getNetworkInputs().stream()
                        .map(name -> Endpoint.input(name, graphConf()))
                        .toList()
                : List.of(Endpoint.of("x", confs().get(0)));
    }

    public List<Endpoint> outputs() {
        return graph != null
                ? graphConf().getNetworkOutputs().stream()
                        .map(name -> Endpoint.output(name, graphConf()))
                        .toList()
                : List.of(Endpoint.of("y", confs().get(confs().size() - 1)));
    }

    public List<NeuralNetConfiguration> confs() {
        return graph != null
                ? vertices(LayerVertex.class).map(LayerVertex::getLayerConf).toList()
                : stackConf().getConfs();
    }

    /** A graph's vertices of one kind. A {@link SameDiffVertex} has parameters without being a layer. */
    public <V> Stream<V> vertices(Class<V> kind) {
        Stream<?> all = graph != null ? graphConf().getVertices().values().stream() : Stream.empty();
        return all.filter(kind::isInstance).map(kind::cast);
    }

    public BackpropType backpropType() {
        return graph != null ? graphConf().getBackpropType() : stackConf().getBackpropType();
    }

    /** Creates a network on this very configuration, which takes over these parameters, or draws new ones for null. */
    public NetworkAdapter build(INDArray params) {
        NetworkAdapter built = of(graph != null ? graphConf() : stackConf());
        if (graph != null) {
            graphConf().setDataType(params == null ? graphConf().getDataType() : params.dataType());
            built.graph.init(params, false);
        } else {
            stackConf().setDataType(params == null ? stackConf().getDataType() : params.dataType());
            built.stack.init(params, false);
        }
        return built;
    }

    /** What {@code init()} made of the layers. */
    public org.deeplearning4j.nn.api.Layer[] liveLayers() {
        return graph != null ? graph.getLayers() : stack.getLayers();
    }

    /** When a forward pass runs a layer. */
    public int turnOf(org.deeplearning4j.nn.api.Layer layer) {
        return graph != null ? Ints.indexOf(graph.topologicalSortOrder(), layer.getIndex()) : layer.getIndex();
    }

    List<TrainingListener> listeners() {
        return List.copyOf(graph != null ? graph.getListeners() : stack.getListeners());
    }

    public BaseMultiLayerUpdater<?> updater() {
        return graph != null ? graph.getUpdater() : (BaseMultiLayerUpdater<?>) stack.getUpdater();
    }

    /** What a layer is called in the names of gradients. */
    public String nameOf(Trainable layer) {
        return graph != null
                ? layer.getConfig().getLayerName()
                : Integer.toString(((org.deeplearning4j.nn.api.Layer) layer).getIndex());
    }

    /** Sets a layer's rate to the schedule, or else to the constant. */
    public void setLearningRate(org.deeplearning4j.nn.api.Layer layer, double constant, ISchedule schedule) {
        String name = layer.conf().getLayer().getLayerName();
        if (graph != null && schedule == null) {
            graph.setLearningRate(name, constant);
        } else if (graph != null) {
            graph.setLearningRate(name, schedule);
        } else if (schedule == null) {
            stack.setLearningRate(layer.getIndex(), constant);
        } else {
            stack.setLearningRate(layer.getIndex(), schedule);
        }
    }

    /** The regularizations' share of the score. */
    public double penalty() {
        return graph != null ? graph.calcRegularizationScore(true) : stack.calcRegularizationScore(true);
    }

    public void setScore(double score) {
        if (graph != null) {
            graph.setScore(score);
        } else {
            stack.setScore(score);
        }
    }

    public void fit(MultiDataSet batch) {
        if (graph != null) {
            graph.fit(
                    batch.getFeatures(), batch.getLabels(), batch.getFeaturesMaskArrays(), batch.getLabelsMaskArrays());
        } else {
            stack.fit(single(batch));
        }
    }

    /** Needs no labels. */
    public INDArray[] predict(MultiDataSet batch) {
        return graph != null
                ? graph.output(false, batch.getFeatures(), batch.getFeaturesMaskArrays())
                : new INDArray[] {stack.output(batch.getFeatures(0), false, batch.getFeaturesMaskArray(0), null)};
    }

    /** The sum of a batch's losses, as in inference. */
    public double loss(MultiDataSet batch) {
        double score = graph != null ? graph.score(batch, false) : stack.score(single(batch), false);
        return summedLoss(score, batch.getFeatures(0).size(0));
    }

    /** Takes the penalties and the averaging out of one of DL4J's scores. */
    public double summedLoss(double score, long examples) {
        return (score - penalty()) * (model().conf().isMiniBatch() ? examples : 1);
    }

    /** Leaves the summed gradients of a batch in the model's gradient view, and its score in the model. */
    public void differentiate(MultiDataSet batch) {
        if (graph != null) {
            graph.setInputs(batch.getFeatures());
            graph.setLabels(batch.getLabels());
            graph.setLayerMaskArrays(batch.getFeaturesMaskArrays(), batch.getLabelsMaskArrays());
            graph.computeGradientAndScore();
        } else {
            stack.setInput(batch.getFeatures(0));
            stack.setLabels(batch.getLabels(0));
            stack.setLayerMaskArrays(batch.getFeaturesMaskArray(0), batch.getLabelsMaskArray(0));
            stack.computeGradientAndScore();
        }
        forgetBatch();
    }

    /** Drops the last batch, to which DL4J holds on. */
    public void forgetBatch() {
        if (graph != null) {
            graph.setInputs((INDArray[]) null);
            graph.setLabels((INDArray[]) null);
            graph.clearLayerMaskArrays();
            graph.clearLayersStates();
        } else {
            stack.setInput(null);
            stack.setLabels(null);
            stack.clearLayerMaskArrays();
            stack.clearLayersStates();
        }
    }

    public int iteration() {
        return BaseOptimizer.getIterationCount(model());
    }

    public void setIteration(int iteration) {
        BaseOptimizer.incrementIterationCount(model(), iteration - iteration());
    }

    public int epoch() {
        return BaseOptimizer.getEpochCount(model());
    }

    public void setEpoch(int epoch) {
        if (graph != null) {
            graphConf().setEpochCount(epoch);
        } else {
            stackConf().setEpochCount(epoch);
        }
    }

    /** The layers, with wrappers replaced by what they hold. */
    public Stream<Layer> layers() {
        return confs().stream().flatMap(conf -> LayerWrappers.unwrapped(conf.getLayer()));
    }

    /** A configuration with updaters of its own. DL4J's clone shares them, so setLearningRate would reach both. */
    public NetworkAdapter copyConfiguration() {
        NetworkAdapter copy = of(graph != null ? cloneGraphConf() : stackConf().clone());
        copy.confs().forEach(conf -> LayerWrappers.separate(conf.getLayer()));
        Map<IUpdater, IUpdater> clones = new IdentityHashMap<>();
        UnaryOperator<IUpdater> own =
                updater -> updater == null ? null : clones.computeIfAbsent(updater, IUpdater::clone);
        copy.layers().forEach(layer -> {
            if (layer instanceof BaseLayer base) {
                base.setIUpdater(own.apply(base.getIUpdater()));
                base.setBiasUpdater(own.apply(base.getBiasUpdater()));
            }
        });
        copy.shareLiveRates();
        return copy;
    }

    /** Our updaters. Those of vertices come first: a copy has the very same ones, so its layers must take their rates. */
    public Stream<MxOptimizer> optimizers() {
        Stream<IUpdater> ofVertices =
                vertices(SameDiffVertex.class).flatMap(v -> Stream.of(v.getUpdater(), v.getBiasUpdater()));
        Stream<IUpdater> ofLayers = layers().flatMap(layer -> layer instanceof BaseLayer base
                ? Stream.of(base.getIUpdater(), base.getBiasUpdater())
                : layer.initializer().paramKeys(layer).stream().map(layer::getUpdaterByParam));
        return Stream.concat(ofVertices, ofLayers)
                .filter(MxOptimizer.class::isInstance)
                .map(MxOptimizer.class::cast);
    }

    /**
     * Gives the layers that have one live rate one last value. DL4J asks only a block's first updater for its rate, so
     * the others would be stored with another, and the block would split on loading and scramble its slots.
     */
    public void shareLiveRates() {
        Map<LiveRate, LiveRate> shared = new HashMap<>();
        optimizers().forEach(optimizer -> optimizer.shareLiveRate(shared));
    }

    /** Whether a rate is asked for at each step, from code that no file can hold. */
    public boolean hasLiveRate() {
        Map<LiveRate, LiveRate> found = new HashMap<>();
        optimizers().forEach(optimizer -> optimizer.clone().shareLiveRate(found));
        return !found.isEmpty();
    }

    public void startEpoch() {
        listeners().forEach(listener -> listener.onEpochStart(model()));
    }

    /** Ends a step that was taken outside {@code fit}, in DL4J's order: listeners, the count, and then constraints. */
    public void endStep() {
        Uncounted.STEP.announce(this, listener -> listener.iterationDone(model(), iteration(), epoch()));
        setIteration(iteration() + 1);
        BaseOptimizer.applyConstraints(model());
    }

    public void endEpoch() {
        Uncounted.EPOCH.announce(this, listener -> listener.onEpochEnd(model()));
        if (graph != null) {
            graph.incrementEpochCount();
        } else {
            stack.incrementEpochCount();
        }
    }

    private static INDArray[] unlessAllNull(INDArray[] arrays) {
        return Arrays.stream(arrays).allMatch(Objects::isNull) ? null : arrays;
    }

    private static DataSet single(MultiDataSet batch) {
        return new DataSet(
                batch.getFeatures(0), batch.getLabels(0), batch.getFeaturesMaskArray(0), batch.getLabelsMaskArray(0));
    }

    /** DL4J's clone, with what that drops. */
    private ComputationGraphConfiguration cloneGraphConf() {
        ComputationGraphConfiguration conf = graphConf();
        ComputationGraphConfiguration clone = conf.clone();
        // Other vertices forget settings when cloned, such as a merge's axis. Training does not change them.
        clone.getVertices()
                .replaceAll((name, vertex) -> vertex instanceof LayerVertex
                        ? vertex
                        : conf.getVertices().get(name));
        clone.setIterationCount(iteration());
        clone.setEpochCount(epoch());
        clone.setTopologicalOrder(conf.getTopologicalOrder()); // the order of the parameters
        clone.setTopologicalOrderStr(conf.getTopologicalOrderStr());
        return clone;
    }

    private ComputationGraphConfiguration graphConf() {
        return graph.getConfiguration();
    }

    private MultiLayerConfiguration stackConf() {
        return stack.getLayerWiseConfigurations();
    }
}
