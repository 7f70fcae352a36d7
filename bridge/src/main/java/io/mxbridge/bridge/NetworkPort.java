package io.mxbridge.bridge;

import io.mxbridge.dl4j.HashEmbeddingLayer;
import io.mxbridge.dl4j.internal.Layers;
import java.util.ArrayList;
import java.util.List;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.conf.ComputationGraphConfiguration;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.graph.GraphVertex;
import org.deeplearning4j.nn.conf.graph.LayerVertex;
import org.deeplearning4j.nn.conf.graph.MergeVertex;
import org.deeplearning4j.nn.conf.layers.BaseOutputLayer;
import org.deeplearning4j.nn.conf.layers.EmbeddingLayer;
import org.deeplearning4j.nn.conf.layers.EmbeddingSequenceLayer;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.linalg.lossfunctions.impl.LossSparseMCXENT;

/**
 * One input of a network, or the labels of one output, as Python's class of this name needs to know it.
 *
 * @param classes for labels, the width of a one-hot row, or 0 where the loss wants none
 * @param overwritten whether DL4J may write to the array, so that it must be given a copy
 */
public record NetworkPort(String name, String role, long classes, boolean overwritten) {
    /** The inputs, and then the outputs. */
    static List<NetworkPort> of(Model model) {
        if (model instanceof MultiLayerNetwork network) {
            List<NeuralNetConfiguration> confs = Layers.of(network.getLayerWiseConfigurations());
            return List.of(
                    input("x", innermost(confs.get(0)), List.of()),
                    labels("y", innermost(confs.get(confs.size() - 1))));
        }
        ComputationGraphConfiguration conf = ((ComputationGraph) model).getConfiguration();
        List<NetworkPort> ports = new ArrayList<>();
        for (String name : conf.getNetworkInputs()) {
            List<Layer> readers = new ArrayList<>();
            List<GraphVertex> others = new ArrayList<>();
            for (String vertex : conf.getVertices().keySet()) {
                if (conf.getVertexInputs().get(vertex).contains(name)) {
                    readers.addAll(layersOf(conf, vertex));
                    if (layersOf(conf, vertex).isEmpty()) {
                        others.add(conf.getVertices().get(vertex));
                    }
                }
            }
            ports.add(input(name, readers, others));
        }
        conf.getNetworkOutputs().forEach(name -> ports.add(labels(name, layersOf(conf, name))));
        return ports;
    }

    private static NetworkPort input(String name, List<Layer> readers, List<GraphVertex> others) {
        String role = "values";
        if (readers.stream().anyMatch(HashEmbeddingLayer.class::isInstance)) {
            role = "keys";
        } else if (others.isEmpty() && readers.stream().allMatch(NetworkPort::isStockEmbedding)) {
            role = "indices";
        }
        // What has no weights may work in place, or pass its input on to something that does.
        boolean overwritten = !others.stream().allMatch(MergeVertex.class::isInstance)
                || readers.stream().anyMatch(NetworkPort::hasNoWeights);
        return new NetworkPort(name, role, 0, overwritten);
    }

    private static NetworkPort labels(String name, List<Layer> layers) {
        long classes = layers.size() == 1
                        && layers.get(0) instanceof BaseOutputLayer output
                        && !(output.getLossFn() instanceof LossSparseMCXENT)
                ? output.getNOut()
                : 0;
        return new NetworkPort(name, "labels", classes, false);
    }

    private static boolean hasNoWeights(Layer layer) {
        return !(layer instanceof HashEmbeddingLayer)
                && layer.initializer().paramKeys(layer).isEmpty();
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
