package io.mxbridge.spark.training.internal.model;

import io.mxbridge.dl4j.internal.network.LayerWrappers;
import io.mxbridge.dl4j.internal.network.NetworkAdapter;
import org.deeplearning4j.nn.api.OptimizationAlgorithm;
import org.deeplearning4j.nn.conf.BackpropType;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.layers.BatchNormalization;
import org.deeplearning4j.nn.conf.layers.CenterLossOutputLayer;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.misc.FrozenLayer;
import org.deeplearning4j.nn.conf.ocnn.OCNNOutputLayer;
import org.nd4j.linalg.lossfunctions.impl.LossFMeasure;

/** Refuses a network whose gradient is not a sum over examples, since a code can recover nothing else. */
final class UnsupportedNetworks {
    private UnsupportedNetworks() {}

    static void refuse(NetworkAdapter network) {
        if (network.model().numParams() == 0) {
            throw new IllegalArgumentException("the network has no parameters to train");
        }
        if (network.backpropType() == BackpropType.TruncatedBPTT) {
            throw new IllegalArgumentException("truncated backpropagation through time cannot be coded, as it updates"
                    + " within a batch: use BackpropType.Standard, on shorter sequences if need be");
        }
        for (NeuralNetConfiguration conf : network.confs()) {
            if (conf.getOptimizationAlgo() != OptimizationAlgorithm.STOCHASTIC_GRADIENT_DESCENT) {
                throw new IllegalArgumentException(conf.getOptimizationAlgo()
                        + " cannot be coded, as its line search needs the data: leave optimizationAlgo at its default");
            }
            if (!(conf.getLayer() instanceof FrozenLayer)) { // which runs as in inference
                LayerWrappers.unwrapped(conf.getLayer()).forEach(UnsupportedNetworks::refuse);
            }
        }
    }

    private static void refuse(Layer layer) {
        if (layer instanceof BatchNormalization) {
            throw refusal(
                    layer, "it normalizes by the whole batch: use hasLayerNorm(true) on a DenseLayer, or freeze it");
        }
        if (layer instanceof CenterLossOutputLayer || layer instanceof OCNNOutputLayer) {
            throw refusal(layer, "it updates from statistics of the whole batch: use an OutputLayer");
        }
        if (LayerWrappers.lossOf(layer) instanceof LossFMeasure) {
            throw refusal(layer, "the F-measure is not a sum over examples: use another loss");
        }
    }

    private static IllegalArgumentException refusal(Layer layer, String reason) {
        return new IllegalArgumentException("the " + layer.getClass().getSimpleName() + " '" + layer.getLayerName()
                + "' cannot be coded, as " + reason);
    }
}
