package io.mxbridge.dl4j.internal.embedding;

import static io.mxbridge.dl4j.internal.embedding.HashLayers.label;

import io.mxbridge.internal.memory.Device;
import io.mxbridge.optim.MxOptimizer;
import io.mxbridge.table.EmbeddingTable;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.deeplearning4j.nn.api.OptimizationAlgorithm;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.layers.FeedForwardLayer;

/**
 * Gives one table to the layers of a network that name it.
 *
 * <p>DL4J creates each layer from its own configuration, and shows it neither the network nor the other layers. But every
 * {@code init()} first counts the parameters of all layers, and only then creates them, on one thread. So the tables that
 * a thread has opened since its last count are those of the network that it is building. That holds for a clone and for
 * transfer learning too, so sharing needs no call from the user.
 */
final class TableSharing {
    private static final ThreadLocal<Map<String, WeakReference<LayerTable>>> OPENED =
            ThreadLocal.withInitial(HashMap::new);

    private TableSharing() {}

    static void startNetwork() {
        OPENED.remove();
    }

    /** The table of a layer that is being created, in a network that draws new parameters or is handed them. */
    static LayerTable open(NeuralNetConfiguration conf, boolean newParameters) {
        FeedForwardLayer layer = (FeedForwardLayer) conf.getLayer();
        MxOptimizer optimizer = trainer(conf, layer);
        TableSpec spec = HashLayers.spec(layer);
        String name = HashLayers.tableName(layer);
        WeakReference<LayerTable> opened = OPENED.get().get(name);
        LayerTable shared = opened == null ? null : opened.get();
        if (shared != null) {
            requireAlike(shared.settings(), layer);
            layer.setIUpdater(shared.settings().getIUpdater()); // so that setLearningRate on either sets both
            spec.lineage.join(shared.rows());
            shared.markShared();
            return shared;
        }
        EmbeddingTable.Builder empty = spec.builder(Math.toIntExact(layer.getNOut()), optimizer)
                .name(name)
                .seed(conf.getSeed());
        LayerTable table = new LayerTable(spec.lineage.next(empty, newParameters, label(layer)), layer);
        OPENED.get().put(name, new WeakReference<>(table));
        return table;
    }

    private static MxOptimizer trainer(NeuralNetConfiguration conf, FeedForwardLayer layer) {
        if (!Device.isCpu()) {
            throw new IllegalStateException(label(layer) + " keeps its table in host memory, and needs ND4J's CPU"
                    + " backend: on this one, use DL4J's own embedding layers with MxUpdaters.install");
        }
        if (!(layer.getIUpdater() instanceof MxOptimizer optimizer)) {
            throw new IllegalArgumentException(label(layer) + " needs one of mxbridge's optimizers, got "
                    + layer.getIUpdater() + ": give the layer its own, such as .updater(new MxLazyAdam())");
        }
        if (conf.getOptimizationAlgo() != OptimizationAlgorithm.STOCHASTIC_GRADIENT_DESCENT) {
            throw new IllegalArgumentException(
                    label(layer) + " cannot take part in a line search: leave optimizationAlgo at its default");
        }
        return optimizer;
    }

    private static void requireAlike(FeedForwardLayer first, FeedForwardLayer second) {
        Map<String, Object> others = settings(second);
        settings(first).forEach((setting, value) -> {
            if (!Objects.equals(value, others.get(setting))) {
                throw new IllegalArgumentException(label(first) + " and " + label(second) + " share the table '"
                        + HashLayers.tableName(first) + "', so they need the same " + setting + ", got " + value
                        + " and " + others.get(setting));
            }
        });
    }

    private static Map<String, Object> settings(FeedForwardLayer layer) {
        Map<String, Object> settings = HashLayers.spec(layer).settings();
        settings.remove("table"); // one of them may have it as its own name
        settings.put("nOut", layer.getNOut());
        settings.put("updater", layer.getIUpdater());
        settings.put("l1, l2 and weightDecay", Objects.requireNonNullElse(layer.getRegularization(), List.of()));
        settings.put("gradientNormalization", layer.getGradientNormalization());
        settings.put("gradientNormalizationThreshold", layer.getGradientNormalizationThreshold());
        return settings;
    }
}
