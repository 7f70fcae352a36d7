package io.mxbridge.dl4j.internal.embedding;

import io.mxbridge.dl4j.internal.network.Endpoint;
import io.mxbridge.dl4j.internal.network.NetworkAdapter;
import io.mxbridge.internal.memory.Block;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.table.GroupEngine;
import io.mxbridge.internal.table.PendingGradient;
import io.mxbridge.internal.table.batch.JaggedBatch;
import io.mxbridge.optim.MxSgd;
import io.mxbridge.table.EmbeddingTable;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.deeplearning4j.nn.layers.FrozenLayer;
import org.deeplearning4j.nn.layers.FrozenLayerWithBackprop;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.MultiDataSet;
import org.nd4j.linalg.factory.Nd4j;

/**
 * A hash layer whose table is on a driver while its passes run on workers, as in coded training. The driver reads the
 * batch's rows, a worker's copy of the layer borrows them, and the driver takes their gradients.
 */
public final class SplitLayer {
    private final HashEmbedding layer;
    private final int input;
    private final boolean frozen;
    private boolean borrowing;

    private SplitLayer(NetworkAdapter network, HashEmbedding layer) {
        this.layer = layer;
        List<Endpoint> inputs = network.inputs();
        input = IntStream.range(0, inputs.size())
                .filter(at -> layer.reads(inputs.get(at)))
                .findFirst()
                .orElseThrow(() -> layer.refusal("cannot be coded, as its ids are not known before the step:"
                        + " feed it straight from an input of the network"));
        frozen = Arrays.stream(network.liveLayers())
                .anyMatch(live -> live.getIndex() == layer.getIndex()
                        && (live instanceof FrozenLayer || live instanceof FrozenLayerWithBackprop));
    }

    /** A network's hash layers, in the order in which a forward pass runs them. */
    public static List<SplitLayer> in(NetworkAdapter network) {
        return HashEmbedding.in(network).stream()
                .sorted(Comparator.comparingInt(network::turnOf))
                .map(layer -> new SplitLayer(network, layer))
                .toList();
    }

    public int dim() {
        return layer.table().dim();
    }

    /** The ids that it will read in a batch, with their repeats. */
    public long[] ids(MultiDataSet batch) {
        return layer.read(batch.getFeatures(input), batch.getFeaturesMaskArray(input))
                .keys();
    }

    /** On the driver: counts and inserts these ids, as a forward pass would. */
    public void count(long[] ids) {
        if (!frozen) {
            try (JaggedBatch batch = IdBatch.plain(ids).in(group());
                    Block unread = rows(ids.length)) {
                group().lookup(batch, true, group().apart(batch, unread.address()));
            }
        }
    }

    /** On the driver: the rows of some keys, one after another. It changes nothing. */
    public float[] read(long[] keys) {
        try (JaggedBatch batch = IdBatch.plain(keys).in(group());
                Block rows = rows(keys.length)) {
            group().lookup(batch, false, group().apart(batch, rows.address()));
            return floats(rows.address(), keys.length);
        }
    }

    /** On the driver: adds gradients that are sums over examples, for the step that ends with the network's. */
    public void addGradients(long[] keys, float[] sums, int examples, int iteration, int epoch) {
        if (frozen) {
            return;
        }
        layer.setIterationCount(iteration);
        layer.setEpochCount(epoch);
        try (Block gradients = rows(keys.length)) {
            for (int at = 0; at < sums.length; at++) {
                Memory.putFloat(gradients.address() + (long) at * Float.BYTES, sums[at] / layer.divisor(examples));
            }
            layer.table.add(layer, IdBatch.plain(keys), gradients.address());
        }
    }

    /** On a worker: gives the layer a table of its own that holds just these rows. */
    public void borrow(long[] keys, float[] rows) {
        if (!borrowing) {
            EmbeddingTable bare = EmbeddingTable.builder(dim(), new MxSgd(0))
                    .paddingKeys(HashLayers.spec(layer.layerConf()).paddingKeys)
                    .build();
            layer.table = new LayerTable(bare, layer.layerConf());
            borrowing = true;
        }
        layer.table.forget();
        layer.table().evictAllBut(0);
        if (keys.length > 0) {
            try (INDArray ids = Nd4j.createFromArray(keys);
                    INDArray values = Nd4j.createFromArray(rows)) {
                layer.table().assign(ids, values.reshape(keys.length, dim()));
            }
        }
    }

    /** Distinct keys, and their gradients one after another. */
    public record RowSums(long[] keys, float[] sums) {}

    /** On a worker: the gradients of the last backward pass, summed over its examples. */
    public RowSums gradients(int examples) {
        PendingGradient gradient = layer.table.gradient();
        if (gradient == null) {
            return new RowSums(new long[0], new float[0]);
        }
        long[] keys = new long[gradient.size()];
        Memory.copy(gradient.keys(), keys);
        gradient.scale(layer.divisor(examples));
        return new RowSums(keys, floats(gradient.sums(), keys.length));
    }

    private GroupEngine group() {
        return layer.table().engine().alone();
    }

    private Block rows(int count) {
        return new Block(count * group().bytes(0));
    }

    private float[] floats(long rows, int count) {
        float[] values = new float[Math.multiplyExact(count, dim())];
        Memory.copy(rows, values, values.length);
        return values;
    }
}
