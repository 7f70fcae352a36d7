package io.mxbridge.dl4j.internal.embedding;

import io.mxbridge.dl4j.internal.network.NetworkAdapter;
import io.mxbridge.internal.Ranges;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.deeplearning4j.nn.api.ParamInitializer;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.FeedForwardLayer;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.memory.LayerMemoryReport;
import org.deeplearning4j.nn.conf.memory.MemoryReport;
import org.deeplearning4j.nn.params.EmptyParamInitializer;

/** What the configurations of all hash layers have in common. They have no common class, but they have this initializer. */
public final class HashLayers {
    private HashLayers() {}

    /** The initializer of a layer whose weights are in a table, and so has no parameters. */
    public static ParamInitializer initializer(TableSpec spec) {
        return new NoParameters(spec);
    }

    public static boolean isOne(Layer layer) {
        return layer.initializer() instanceof NoParameters;
    }

    public static TableSpec spec(Layer layer) {
        return ((NoParameters) layer.initializer()).spec;
    }

    /** A network's hash layers. It refuses two of one name. */
    public static List<Layer> in(NetworkAdapter network) {
        List<Layer> layers = network.layers().filter(HashLayers::isOne).toList();
        Set<String> names = new HashSet<>();
        for (Layer layer : layers) {
            if (!names.add(name(layer))) {
                throw new IllegalArgumentException(label(layer) + " is in the network twice: build a layer for each"
                        + " input, and let them share rows by naming one .table(...)");
            }
        }
        return layers;
    }

    public static String tableName(Layer layer) {
        return Objects.requireNonNullElse(spec(layer).table, name(layer));
    }

    public static String label(Layer layer) {
        return "the " + layer.getClass().getSimpleName() + " '" + name(layer) + "'";
    }

    /** The ids in an example, or in one of its time steps. */
    public static long fields(FeedForwardLayer layer) {
        return Math.max(1, layer.getNIn());
    }

    /** Leaves out the table, whose size depends on the data. */
    public static LayerMemoryReport memoryReport(Layer layer, InputType input) {
        InputType output = layer.getOutputType(-1, input);
        long values = output.arrayElementsPerExample();
        return new LayerMemoryReport.Builder(layer.getLayerName(), layer.getClass(), input, output)
                .standardMemory(0, 0)
                .workingMemory(0, values, 0, 2 * values)
                .cacheMemory(MemoryReport.CACHE_MODE_ALL_ZEROS, MemoryReport.CACHE_MODE_ALL_ZEROS)
                .build();
    }

    /**
     * Refuses what a builder inherits from DL4J and a table cannot do.
     *
     * @param constraints the builder's lists of them
     */
    public static <T extends FeedForwardLayer> T checked(T layer, Object... constraints) {
        String kind = "a " + layer.getClass().getSimpleName();
        Ranges.closed("nOut", layer.getNOut(), 1, 8192);
        if (layer.getWeightInitFn() != null) {
            throw new IllegalArgumentException(kind + " draws its rows by initializer, not weightInit");
        }
        boolean constrained = Arrays.stream(constraints).anyMatch(Objects::nonNull);
        if (layer.getIDropout() != null || layer.getWeightNoise() != null || constrained) {
            throw new IllegalArgumentException(kind + " takes no dropout, weight noise or constraints:"
                    + " dropOut on the next layer drops this one's outputs");
        }
        return layer;
    }

    private static String name(Layer layer) {
        return Objects.requireNonNullElse(layer.getLayerName(), "embedding");
    }

    private static final class NoParameters extends EmptyParamInitializer {
        private final TableSpec spec;

        NoParameters(TableSpec spec) {
            this.spec = spec;
        }

        @Override
        public long numParams(NeuralNetConfiguration conf) {
            return numParams(conf.getLayer());
        }

        @Override
        public long numParams(Layer layer) {
            TableSharing.startNetwork();
            return 0;
        }
    }
}
