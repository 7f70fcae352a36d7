package io.mxbridge.dl4j.internal.embedding;

import io.mxbridge.dl4j.internal.network.CallStack;
import io.mxbridge.dl4j.internal.network.Endpoint;
import io.mxbridge.dl4j.internal.network.NetworkAdapter;
import io.mxbridge.internal.memory.Block;
import io.mxbridge.table.EmbeddingTable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.deeplearning4j.nn.api.Layer;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.layers.FeedForwardLayer;
import org.deeplearning4j.nn.gradient.DefaultGradient;
import org.deeplearning4j.nn.gradient.Gradient;
import org.deeplearning4j.nn.layers.AbstractLayer;
import org.deeplearning4j.nn.layers.wrapper.BaseWrapperLayer;
import org.deeplearning4j.nn.workspace.ArrayType;
import org.deeplearning4j.nn.workspace.LayerWorkspaceMgr;
import org.deeplearning4j.optimize.api.TrainingListener;
import org.deeplearning4j.optimize.listeners.CheckpointListener;
import org.nd4j.common.primitives.Pair;
import org.nd4j.linalg.activations.IActivation;
import org.nd4j.linalg.activations.impl.ActivationIdentity;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;

/**
 * A hash layer at work. A subclass says which ids it reads, and how their rows make its output.
 *
 * <p>The backward pass only adds to the table's gradient. The step is taken in {@link #applyConstraints}, the one call
 * that a layer gets after each of the network's steps, and never after a call that only asks for gradients.
 */
public abstract class HashEmbedding extends AbstractLayer<FeedForwardLayer> {
    private static final long serialVersionUID = 1L;

    transient LayerTable table;
    private boolean lastPassTrained;

    HashEmbedding(NeuralNetConfiguration conf, DataType dataType) {
        super(conf, dataType);
    }

    /** The hash layers of a network, frozen or not, in its order. */
    public static List<HashEmbedding> in(NetworkAdapter network) {
        Layer[] layers = network.liveLayers();
        if (layers == null || layers.length > 0 && layers[0] == null) {
            throw new IllegalStateException("the network has no layers yet: call init() first");
        }
        List<HashEmbedding> found = new ArrayList<>();
        for (Layer layer : layers) {
            while (layer instanceof BaseWrapperLayer wrapper) {
                layer = wrapper.getUnderlying();
            }
            if (layer instanceof HashEmbedding hash) {
                found.add(hash);
            }
        }
        return found;
    }

    /** Gives a new layer its table and its place, from the arguments of DL4J's {@code instantiate}. */
    public final HashEmbedding open(Collection<TrainingListener> listeners, int place, boolean newParameters) {
        table = TableSharing.open(conf, newParameters);
        setListeners(listeners);
        setIndex(place);
        return this;
    }

    public final EmbeddingTable table() {
        return table.rows();
    }

    /** Whether its ids come straight from this input of its network. */
    public final boolean reads(Endpoint input) {
        return input.layers().stream()
                .anyMatch(reader -> HashLayers.isOne(reader)
                        && Objects.equals(reader.getLayerName(), layerConf().getLayerName()));
    }

    @Override
    public final void setListeners(Collection<TrainingListener> listeners) {
        if (listeners != null && listeners.stream().anyMatch(CheckpointListener.class::isInstance)) {
            throw refusal("would lose its table in the files of a CheckpointListener: use MxCheckpointListener");
        }
        super.setListeners(listeners);
    }

    @Override
    public final INDArray activate(boolean training, LayerWorkspaceMgr workspaces) {
        assertInputSet(false);
        if (CallStack.isInParallelWrapper()) { // not earlier: a worker that fails in init() hangs the wrapper's close()
            throw new IllegalStateException(HashLayers.label(layerConf()) + " cannot be trained by ParallelWrapper,"
                    + " whose workers would each start an empty table and never average it: call fit on the network");
        }
        lastPassTrained = training;
        INDArray rows = rows(read(input, maskArray), training, workspaces);
        return output(layerConf().getActivationFn().getActivation(rows, training));
    }

    @Override
    public final Pair<Gradient, INDArray> backpropGradient(INDArray epsilon, LayerWorkspaceMgr workspaces) {
        assertInputSet(true);
        // FrozenLayerWithBackprop runs this too, and another layer would then take the step.
        if (lastPassTrained || !table.isShared()) {
            IdBatch ids = read(input, maskArray);
            INDArray gradient = gradientOfRows(epsilon);
            IActivation activation = layerConf().getActivationFn();
            if (!(activation instanceof ActivationIdentity)) {
                INDArray rows = rows(ids, false, workspaces);
                gradient = activation
                        .backprop(rows, gradient.dup('c').reshape(rows.shape()))
                        .getFirst();
            }
            try (Block room = new Block(gradient.length() * Float.BYTES)) {
                RowGradients.write(gradient, divisor(input.size(0)), room.address());
                table.add(this, ids, room.address());
            }
        }
        return new Pair<>(new DefaultGradient(), null);
    }

    @Override
    public final void applyConstraints(int iteration, int epoch) {
        table.step();
    }

    @Override
    public final boolean isPretrainLayer() {
        return false;
    }

    @Override
    public final void clearNoiseWeightParams() {}

    /** Checks the shapes of some integers and their mask, which may be null, and takes the ids that count. */
    abstract IdBatch ids(INDArray integers, INDArray mask);

    /** The output, from a matrix with a line for each example or each time step. */
    INDArray output(INDArray rows) {
        return rows;
    }

    /** The gradient of that matrix, in any shape that has its values in 'c' order. */
    INDArray gradientOfRows(INDArray epsilon) {
        return epsilon;
    }

    /** The values in a line of that matrix. */
    long width() {
        return HashLayers.fields(layerConf()) * layerConf().getNOut();
    }

    final IdBatch read(INDArray integers, INDArray mask) {
        if (!integers.dataType().isIntType()) {
            throw refusal("takes integers, got " + integers.dataType()
                    + ", which rounds large ids: feed it INT64, straight from an input of the network");
        }
        return ids(integers, mask);
    }

    /** What DL4J divides a batch's gradients by. */
    final long divisor(long examples) {
        return conf.isMiniBatch() ? examples : 1;
    }

    final void requireMask(INDArray mask, long... shape) {
        if (mask != null && !Arrays.equals(mask.shape(), shape)) {
            throw refusal("takes a mask of shape " + Arrays.toString(shape) + " for these ids, got "
                    + Arrays.toString(mask.shape()));
        }
    }

    final IllegalArgumentException refusal(String reason) {
        return new IllegalArgumentException(HashLayers.label(layerConf()) + " " + reason);
    }

    private INDArray rows(IdBatch ids, boolean training, LayerWorkspaceMgr workspaces) {
        long[] shape = {ids.rows() * layerConf().getNOut() / width(), width()};
        INDArray rows = workspaces.createUninitialized(ArrayType.ACTIVATIONS, DataType.FLOAT, shape, 'c');
        table.lookup(ids, training, rows);
        return workspaces.castTo(ArrayType.ACTIVATIONS, dataType, rows, false);
    }
}
