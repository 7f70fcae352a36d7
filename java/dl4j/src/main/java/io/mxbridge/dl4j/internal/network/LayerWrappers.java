package io.mxbridge.dl4j.internal.network;

import java.util.stream.Stream;
import org.deeplearning4j.nn.conf.layers.BaseOutputLayer;
import org.deeplearning4j.nn.conf.layers.Cnn3DLossLayer;
import org.deeplearning4j.nn.conf.layers.CnnLossLayer;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.LossLayer;
import org.deeplearning4j.nn.conf.layers.RnnLossLayer;
import org.deeplearning4j.nn.conf.layers.misc.FrozenLayer;
import org.deeplearning4j.nn.conf.layers.recurrent.Bidirectional;
import org.deeplearning4j.nn.conf.layers.wrapper.BaseWrapperLayer;
import org.nd4j.linalg.lossfunctions.ILossFunction;

/** Sees through the layers that wrap others, for which DL4J has no common type. */
public final class LayerWrappers {
    private LayerWrappers() {}

    /** The layers that a wrapper holds, at any depth, or else the layer itself. */
    public static Stream<Layer> unwrapped(Layer layer) {
        if (layer instanceof FrozenLayer frozen) {
            return unwrapped(frozen.getLayer());
        }
        if (layer instanceof BaseWrapperLayer wrapper) {
            return unwrapped(wrapper.getUnderlying());
        }
        if (layer instanceof Bidirectional both) {
            return Stream.concat(unwrapped(both.getFwd()), unwrapped(both.getBwd()));
        }
        return Stream.of(layer);
    }

    /** The loss of an output layer, for which DL4J has no common type either, or null for any other. */
    public static ILossFunction lossOf(Layer layer) {
        if (layer instanceof BaseOutputLayer output) {
            return output.getLossFn();
        }
        if (layer instanceof RnnLossLayer sequence) {
            return sequence.getLossFn();
        }
        if (layer instanceof CnnLossLayer image) {
            return image.getLossFn();
        }
        if (layer instanceof Cnn3DLossLayer volume) {
            return volume.getLossFn();
        }
        return layer instanceof LossLayer plain ? plain.getLossFn() : null;
    }

    /** Finishes a clone: most of DL4J's wrappers share the layer that they hold with their clones. */
    static Layer separate(Layer clone) {
        if (clone instanceof FrozenLayer frozen) {
            separate(frozen.getLayer());
        } else if (clone instanceof BaseWrapperLayer wrapper) {
            wrapper.setUnderlying(separate(wrapper.getUnderlying().clone()));
        } else if (clone instanceof Bidirectional both) {
            both.setFwd(separate(both.getFwd().clone()));
            both.setBwd(separate(both.getBwd().clone()));
        }
        return clone;
    }
}
