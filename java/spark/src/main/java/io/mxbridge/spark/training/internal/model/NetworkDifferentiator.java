package io.mxbridge.spark.training.internal.model;

import io.mxbridge.dl4j.internal.embedding.SplitLayer;
import io.mxbridge.dl4j.internal.network.NetworkAdapter;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import org.apache.commons.lang3.function.Failable;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.MultiDataSet;
import org.nd4j.linalg.factory.Nd4j;

/** Runs a network forwards and backwards on a worker. */
final class NetworkDifferentiator implements Differentiator<NetworkExample, NetworkDifferentiator.State> {
    private static final long serialVersionUID = 1L;

    private final String configuration;
    private final NetworkKeys space;
    // Building a network costs more than a step. A task takes one for itself, since a cancelled one may still run.
    private final transient Queue<Replica> idle = new ConcurrentLinkedQueue<>();

    /** @param configuration the network's, as JSON */
    NetworkDifferentiator(String configuration, NetworkKeys space) {
        this.configuration = configuration;
        this.space = space;
    }

    /**
     * The parameters, and the two counts that schedules of dropout and noise read.
     *
     * @param rows for each hash layer, those of its keys
     */
    record State(HeapArray parameters, float[][] rows, int iteration, int epoch) implements Serializable {}

    private record Replica(NetworkAdapter network, List<SplitLayer> layers) {}

    @Override
    public long[] keys(List<NetworkExample> examples) {
        if (examples.isEmpty()) {
            return new long[0];
        }
        MultiDataSet batch = NetworkExample.merge(examples);
        return withReplica(
                replica -> space.of(layer -> replica.layers.get(layer).ids(batch)));
    }

    @Override
    public Sums sums(List<NetworkExample> examples, long[] keys, State state, long seed) {
        return withReplica(replica -> {
            MultiDataSet batch = NetworkExample.merge(examples);
            long[] own = space.of(layer -> replica.layers.get(layer).ids(batch));
            for (int layer = 0; layer < space.layers(); layer++) {
                lend(replica.layers.get(layer), space.ids(own, layer), space.ids(keys, layer), state.rows[layer]);
            }
            NetworkAdapter network = replica.network;
            network.model().params().assign(state.parameters().toArray());
            network.setIteration(state.iteration());
            network.setEpoch(state.epoch());
            Nd4j.getRandom().setSeed(seed); // each thread has its own generator
            network.differentiate(batch);
            double loss = network.summedLoss(network.model().score(), examples.size());
            return new Sums(space.positions(keys, own), gradients(replica, own, examples.size()), loss);
        });
    }

    @Override
    public int hash(NetworkExample example) {
        return example.contentHash();
    }

    /** Gives a layer the rows of its own ids, out of those of the whole step. */
    private static void lend(SplitLayer layer, long[] own, long[] all, float[] rows) {
        int dim = layer.dim();
        float[] chosen = new float[own.length * dim];
        for (int at = 0; at < own.length; at++) {
            System.arraycopy(rows, Arrays.binarySearch(all, own[at]) * dim, chosen, at * dim, dim);
        }
        layer.borrow(own, chosen);
    }

    private double[] gradients(Replica replica, long[] own, int examples) {
        INDArray dense = replica.network.model().getGradientsViewArray().castTo(DataType.DOUBLE);
        double[] gradients =
                Arrays.copyOf(HeapArray.of(dense).toDoubles(), Math.multiplyExact(space.rows(own), space.width()));
        int first = space.denseRows();
        for (int layer = 0; layer < space.layers(); layer++) {
            long[] ids = space.ids(own, layer);
            int dim = replica.layers.get(layer).dim();
            SplitLayer.RowSums found = replica.layers.get(layer).gradients(examples);
            for (int at = 0; at < found.keys().length; at++) {
                int row = first + Arrays.binarySearch(ids, found.keys()[at]);
                for (int column = 0; column < dim; column++) {
                    gradients[row * space.width() + column] = found.sums()[at * dim + column];
                }
            }
            first += ids.length;
        }
        return gradients;
    }

    /** One that has failed is not used again. */
    private <T> T withReplica(Function<Replica, T> action) {
        Replica replica = Objects.requireNonNullElseGet(idle.poll(), this::build);
        T result = action.apply(replica);
        idle.add(replica);
        return result;
    }

    private Replica build() {
        NetworkAdapter network =
                Failable.get(() -> NetworkAdapter.fromJson(configuration).build(null));
        return new Replica(network, SplitLayer.in(network));
    }

    private Object readResolve() {
        return new NetworkDifferentiator(configuration, space);
    }
}
