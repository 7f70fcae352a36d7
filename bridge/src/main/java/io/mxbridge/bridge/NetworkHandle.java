package io.mxbridge.bridge;

import io.mxbridge.dl4j.MxNetworks;
import io.mxbridge.dl4j.MxUpdaters;
import io.mxbridge.dl4j.internal.data.NetworkPort;
import io.mxbridge.dl4j.internal.network.NetworkAdapter;
import io.mxbridge.internal.memory.ForeignArrays;
import io.mxbridge.internal.memory.NdArrays;
import io.mxbridge.table.EmbeddingTable;
import java.io.IOException;
import java.nio.LongBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.deeplearning4j.nn.api.Layer;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.conf.layers.BaseLayer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.MultiDataSet;
import org.nd4j.linalg.schedule.ISchedule;

/**
 * Feeds either kind of DL4J network from Python's memory.
 *
 * <p>A batch comes as numbers: for each of the {@link #ports} in turn, an array and then its mask. Each is an address, 1 for
 * int64 or 0 for the network's own type, a rank, and a shape. A mask that is absent has the address 0, and rank 0.
 */
public final class NetworkHandle implements AutoCloseable {
    private final List<NetworkPort> ports;
    private final int inputs;
    private NetworkAdapter network;
    /** Whether the user has the Java network too, and may go on with it after this is closed. */
    private volatile boolean shared;
    /** A copy to come back to, or null. */
    private Model marked;

    private NetworkHandle(NetworkAdapter network, boolean shared) {
        network.model().init();
        if (network.model().numParams() == 0) {
            throw new IllegalArgumentException("the network has no parameters, so DL4J would fit nothing");
        }
        MxUpdaters.installAny(network.model());
        this.network = network;
        this.shared = shared;
        ports = NetworkPort.of(network);
        inputs = network.inputs().size();
    }

    /** Takes over a network, or starts one from a copy of a configuration, and binds it. A handle stays as it is. */
    public static NetworkHandle of(Object source) {
        if (source instanceof NetworkHandle loaded) {
            return loaded;
        }
        NetworkAdapter given = NetworkAdapter.of(source);
        boolean shared = source instanceof Model;
        return new NetworkHandle(shared ? given : given.copyConfiguration().build(null), shared);
    }

    public static NetworkHandle load(Path zip) throws IOException {
        return new NetworkHandle(NetworkAdapter.of(MxNetworks.load(zip)), false);
    }

    public static long address(INDArray array) {
        return NdArrays.address(array, "the network's array");
    }

    /** Frees results at once, since the garbage collector does not feel their weight. */
    public static void release(INDArray[] arrays) {
        Arrays.stream(arrays).filter(INDArray::closeable).forEach(INDArray::close);
    }

    public String kind() {
        return network.model().getClass().getSimpleName();
    }

    /** The network, for the user. */
    public Model share() {
        shared = true;
        return network.model();
    }

    public List<NetworkPort> ports() {
        return ports;
    }

    public boolean isDouble() {
        return params().dataType() == DataType.DOUBLE;
    }

    public long seed() {
        return network.model().conf().getSeed();
    }

    public boolean hasLiveRate() {
        return network.hasLiveRate();
    }

    public int iteration() {
        return network.iteration();
    }

    public INDArray params() {
        INDArray params = network.model().params();
        if (params.dataType() != DataType.FLOAT && params.dataType() != DataType.DOUBLE) {
            throw new IllegalArgumentException("the network must be FLOAT or DOUBLE, got " + params.dataType());
        }
        return params.reshape(params.length());
    }

    public Map<String, EmbeddingTable> tables() {
        return MxNetworks.tables(network.model());
    }

    public synchronized void save(Path zip) throws IOException {
        MxNetworks.save(network.model(), zip);
    }

    /** Takes the network to where a save of it stands. */
    public synchronized void restore(Path zip) throws IOException {
        if (!MxNetworks.restore(network.model(), MxNetworks.load(zip))) {
            throw new IllegalArgumentException(zip + " holds a network with other layers or updaters");
        }
    }

    /** Keeps a copy of the network as it stands, in place of any earlier one. */
    public synchronized void mark() {
        unmark();
        marked = MxNetworks.copy(network.model());
    }

    /** Goes back to that copy, if there is one. */
    public synchronized void rewind() {
        if (marked != null && !MxNetworks.restore(network.model(), marked)) {
            throw new IllegalStateException("the network's layers or updaters were changed during fit");
        }
    }

    public synchronized void unmark() {
        if (marked != null) {
            MxNetworks.tables(marked).values().forEach(EmbeddingTable::close);
            marked = null;
        }
    }

    /** Of the layers that have a learning rate. */
    public List<String> layerNames() {
        return Arrays.stream(network.liveLayers())
                .map(layer -> layer.conf().getLayer())
                .filter(BaseLayer.class::isInstance)
                .map(layer -> layer.getLayerName())
                .toList();
    }

    /** Sets a number or a schedule as the rate of one layer, or of all for null. The slots keep their values. */
    public synchronized void setLearningRate(String layer, Object rate) {
        ISchedule schedule = rate instanceof ISchedule given ? given : null;
        double constant = schedule == null ? ((Number) rate).doubleValue() : Double.NaN;
        if (layer == null) { // DL4J passes over vertices that have parameters
            network.optimizers().forEach(each -> each.setLrAndSchedule(constant, schedule));
        }
        for (Layer each : network.liveLayers()) {
            if (layer == null || layer.equals(each.conf().getLayer().getLayerName())) {
                network.setLearningRate(each, constant, schedule);
            }
        }
    }

    /** Returns the tables' memory. If the user may still hold the network, only a garbage collection can tell. */
    @Override
    public void close() {
        boolean collect = shared && !tables().isEmpty();
        if (!shared) {
            tables().values().forEach(EmbeddingTable::close);
        }
        network = null;
        if (collect) {
            System.gc();
        }
    }

    public synchronized void startEpoch() {
        network.startEpoch();
    }

    public synchronized void endEpoch() {
        network.endEpoch();
    }

    /** Takes one step, and returns its loss. */
    public double fit(long[] batch) {
        return on(batch, ports.size(), arrays -> {
            network.fit(arrays);
            return network.model().score();
        });
    }

    /** The sum of the examples' losses. */
    public double loss(long[] batch) {
        return on(batch, ports.size(), network::loss);
    }

    public INDArray[] predict(long[] batch) {
        return on(batch, inputs, network::predict);
    }

    private synchronized <T> T on(long[] batch, int count, Function<MultiDataSet, T> action) {
        INDArray[] arrays = new INDArray[ports.size()];
        INDArray[] masks = new INDArray[ports.size()];
        LongBuffer numbers = LongBuffer.wrap(batch);
        for (int port = 0; port < count; port++) {
            INDArray view = next(numbers);
            arrays[port] = ports.get(port).overwritten() ? view.dup() : view;
            INDArray mask = next(numbers);
            masks[port] = mask == null ? null : mask.dup(); // a layer may write to it, or keep it
        }
        try {
            return action.apply(NetworkAdapter.batchOf(inputs, arrays, masks));
        } finally {
            network.forgetBatch(); // Python is about to free its memory
        }
    }

    private INDArray next(LongBuffer numbers) {
        long address = numbers.get();
        DataType type =
                numbers.get() == 1 ? DataType.INT64 : network.model().params().dataType();
        long[] shape = new long[(int) numbers.get()];
        numbers.get(shape);
        return address == 0 ? null : ForeignArrays.view(address, type, shape);
    }
}
