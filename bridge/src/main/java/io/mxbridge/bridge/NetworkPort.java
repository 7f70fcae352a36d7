package io.mxbridge.bridge;

import io.mxbridge.dl4j.HashEmbeddingLayer;
import io.mxbridge.dl4j.internal.Layers;
import java.util.ArrayList;
import java.util.List;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.conf.ComputationGraphConfiguration;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.graph.LayerVertex;
import org.deeplearning4j.nn.conf.graph.MergeVertex;
import org.deeplearning4j.nn.conf.layers.BaseOutputLayer;
import org.deeplearning4j.nn.conf.layers.BaseRecurrentLayer;
import org.deeplearning4j.nn.conf.layers.BatchNormalization;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.EmbeddingLayer;
import org.deeplearning4j.nn.conf.layers.EmbeddingSequenceLayer;
import org.deeplearning4j.nn.conf.layers.FeedForwardLayer;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.linalg.lossfunctions.impl.LossSparseMCXENT;

/**
 * One input of a network, or the labels of one output, as Python's class of this name needs to know it.
 *
 * @param bound what indices or class numbers must stay below, or 0 where the port takes none
 * @param overwritten whether DL4J may write to the array, so that it must be given a copy
 */
public record NetworkPort(String name, String role, long bound, boolean overwritten) {
    /** Any other layer may write to its input, as PReLU does, or pass it on to one that does. */
    private static final List<Class<? extends Layer>> ONLY_READING = List.of(
            BaseOutputLayer.class,
            BaseRecurrentLayer.class,
            BatchNormalization.class,
            ConvolutionLayer.class,
            DenseLayer.class,
            EmbeddingLayer.class,
            EmbeddingSequenceLayer.class,
            HashEmbeddingLayer.class);

    /** The inputs, and then the outputs. */
    static List<NetworkPort> of(Model model) {
        if (model instanceof MultiLayerNetwork network) {
            List<NeuralNetConfiguration> confs = Layers.of(network.getLayerWiseConfigurations());
            return List.of(
                    input("x", innermost(confs.get(0)), false), labels("y", innermost(confs.get(confs.size() - 1))));
        }
        ComputationGraphConfiguration conf = ((ComputationGraph) model).getConfiguration();
        List<NetworkPort> ports = new ArrayList<>();
        for (String name : conf.getNetworkInputs()) {
            List<Layer> readers = new ArrayList<>();
            boolean passedOn = false;
            for (String vertex : conf.getVertices().keySet()) {
                List<String> inputs = conf.getVertexInputs().get(vertex);
                if (inputs.contains(name)) {
                    List<Layer> layers = layersOf(conf, vertex);
                    readers.addAll(layers);
                    // A merge builds a new array, unless it has only one to merge.
                    boolean merges = conf.getVertices().get(vertex) instanceof MergeVertex && inputs.size() > 1;
                    passedOn |= layers.isEmpty() && !merges;
                }
            }
            ports.add(input(name, readers, passedOn));
        }
        conf.getNetworkOutputs().forEach(name -> ports.add(labels(name, layersOf(conf, name))));
        return ports;
    }

    private static NetworkPort input(String name, List<Layer> readers, boolean passedOn) {
        boolean overwritten = passedOn || !readers.stream().allMatch(NetworkPort::onlyReads);
        if (readers.stream().anyMatch(HashEmbeddingLayer.class::isInstance)) {
            return new NetworkPort(name, "keys", 0, overwritten);
        }
        long vocabulary = readers.stream()
                .filter(NetworkPort::isStockEmbedding)
                .mapToLong(layer -> ((FeedForwardLayer) layer).getNIn())
                .min()
                .orElse(0);
        boolean indices = vocabulary > 0 && !passedOn && readers.stream().allMatch(NetworkPort::isStockEmbedding);
        return new NetworkPort(name, indices ? "indices" : "values", vocabulary, overwritten);
    }

    private static NetworkPort labels(String name, List<Layer> layers) {
        if (layers.size() == 1 && layers.get(0) instanceof BaseOutputLayer output) {
            String role = output.getLossFn() instanceof LossSparseMCXENT ? "classes" : "labels";
            return new NetworkPort(name, role, output.getNOut(), false);
        }
        return new NetworkPort(name, "labels", 0, false);
    }

    private static boolean onlyReads(Layer layer) {
        return ONLY_READING.stream().anyMatch(kind -> kind.isInstance(layer));
    }

    private static boolean isStockEmbedding(Layer layer) {
        return layer instanceof EmbeddingLayer || layer instanceof EmbeddingSequenceLayer;
    }

    private static List<Layer> layersOf(ComputationGraphConfiguration conf, String vertex) {
        return conf.getVertices().get(vertex) instanceof LayerVertex layer
                ? innermost(layer.getLayerConf())
                : List.of();
    }

    private static List<Layer> innermost(NeuralNetConfiguration conf) {
        return Layers.unwrapped(conf.getLayer()).toList();
    }
}
