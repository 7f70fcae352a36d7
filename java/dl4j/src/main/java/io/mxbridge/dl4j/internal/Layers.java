package io.mxbridge.dl4j.internal;

import java.util.List;
import java.util.stream.Stream;
import org.deeplearning4j.nn.conf.ComputationGraphConfiguration;
import org.deeplearning4j.nn.conf.MultiLayerConfiguration;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.graph.LayerVertex;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.misc.FrozenLayer;
import org.deeplearning4j.nn.conf.layers.recurrent.Bidirectional;
import org.deeplearning4j.nn.conf.layers.wrapper.BaseWrapperLayer;

/** Finds the layers of a configuration, which DL4J's two kinds of network and its wrappers each keep differently. */
public final class Layers {
    private Layers() {}

    public static List<NeuralNetConfiguration> of(MultiLayerConfiguration conf) {
        return conf.getConfs();
    }

    public static List<NeuralNetConfiguration> of(ComputationGraphConfiguration conf) {
        return conf.getVertices().values().stream()
                .filter(LayerVertex.class::isInstance)
                .map(vertex -> ((LayerVertex) vertex).getLayerConf())
                .toList();
    }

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

    /** Finishes a clone: most of DL4J's wrappers share the layer that they hold with their clones. */
    static void separateWrapped(NeuralNetConfiguration clone) {
        separateWrapped(clone.getLayer());
    }

    private static Layer separateWrapped(Layer clone) {
        if (clone instanceof FrozenLayer frozen) {
            separateWrapped(frozen.getLayer());
        } else if (clone instanceof BaseWrapperLayer wrapper) {
            wrapper.setUnderlying(separateWrapped(wrapper.getUnderlying().clone()));
        } else if (clone instanceof Bidirectional both) {
            both.setFwd(separateWrapped(both.getFwd().clone()));
            both.setBwd(separateWrapped(both.getBwd().clone()));
        }
        return clone;
    }
}
