package io.mxbridge.spark.training.internal.model;

import io.mxbridge.dl4j.MxNetworks;
import io.mxbridge.dl4j.internal.embedding.SplitLayer;
import io.mxbridge.dl4j.internal.network.NetworkAdapter;
import io.mxbridge.table.DivergenceException;
import io.mxbridge.table.InvalidFileException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.gradient.DefaultGradient;
import org.deeplearning4j.nn.gradient.Gradient;
import org.deeplearning4j.nn.updater.BaseMultiLayerUpdater;
import org.deeplearning4j.nn.workspace.LayerWorkspaceMgr;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** Applies decoded gradients to a network as DL4J's own {@code fit} would, through its updaters, listeners and constraints. */
public final class NetworkLearner<M extends Model> implements Learner<M, NetworkExample, NetworkDifferentiator.State> {
    private final NetworkAdapter network;
    private final M model;
    private final List<SplitLayer> layers;
    private final NetworkKeys space;
    /** The keys that the tables have counted for the step to come, which may be asked for again. */
    private long[] counted;

    public NetworkLearner(M model) {
        model.init();
        this.model = model;
        network = NetworkAdapter.of(model);
        UnsupportedNetworks.refuse(network);
        layers = SplitLayer.in(network);
        space = NetworkKeys.of(model.numParams(), layers);
    }

    @Override
    public M model() {
        return model;
    }

    @Override
    public NetworkDifferentiator differentiator() {
        return new NetworkDifferentiator(network.toJson(), space);
    }

    @Override
    public RowFormat format() {
        return new RowFormat(space.width(), !layers.isEmpty(), model.params().dataType() == DataType.DOUBLE);
    }

    @Override
    public KeySpace keySpace() {
        return space;
    }

    @Override
    public long steps() {
        return network.iteration();
    }

    @Override
    public NetworkDifferentiator.State read(long[] keys) {
        boolean again = Arrays.equals(keys, counted);
        NetworkDifferentiator.State state = state(keys, !again);
        counted = keys;
        return state;
    }

    @Override
    public NetworkDifferentiator.State peek(long[] keys) {
        return state(keys, false);
    }

    @Override
    public void apply(long[] keys, double[] gradients, int examples, double meanLoss) {
        if (!Arrays.stream(gradients).allMatch(Double::isFinite)) {
            throw new DivergenceException("the gradient at iteration " + network.iteration()
                    + " is not finite, and was not applied: check the data for NaN, or lower the learning rate");
        }
        network.setScore(meanLoss + network.penalty());
        BaseMultiLayerUpdater<?> updater = network.updater();
        INDArray view = model.getGradientsViewArray();
        view.assign(Nd4j.createFromArray(Arrays.copyOf(gradients, space.parameters()))
                .castTo(view.dataType())
                .reshape(view.shape()));

        // Clipping finds each variable's gradient by its name.
        Gradient gradient = new DefaultGradient(view);
        updater.getUpdaterBlocks().stream()
                .flatMap(block -> block.getLayersAndVariablesInBlock().stream())
                .forEach(variable -> gradient.setGradientFor(
                        network.nameOf(variable.getLayer()) + "_" + variable.getParamName(), variable.getGradView()));
        updater.update(gradient, network.iteration(), network.epoch(), examples, LayerWorkspaceMgr.noWorkspaces());
        model.getOptimizer()
                .getStepFunction()
                .step(model.params(), view.reshape(model.params().shape()));

        addRowGradients(keys, gradients, examples);
        counted = null;
        network.endStep();
    }

    @Override
    public void startEpoch() {
        network.startEpoch();
    }

    @Override
    public void endEpoch() {
        network.endEpoch();
    }

    @Override
    public void save(Path file, String progress) throws IOException {
        MxNetworks.saveWithProgress(model, file, progress);
    }

    @Override
    public void restore(Path file, Consumer<String> checkProgress) throws IOException {
        if (!MxNetworks.restore(model, readCheckpoint(file, checkProgress))) {
            throw new IllegalArgumentException(
                    file + " is the checkpoint of a network with other layers or updaters: choose another path");
        }
    }

    /** Layer by layer, as in a forward pass: one that shares a table may admit an id that the last read as zeros. */
    private NetworkDifferentiator.State state(long[] keys, boolean count) {
        float[][] rows = new float[layers.size()][];
        for (int layer = 0; layer < rows.length; layer++) {
            if (count) {
                layers.get(layer).count(space.occurrences(keys, layer));
            }
            rows[layer] = layers.get(layer).read(space.ids(keys, layer));
        }
        return new NetworkDifferentiator.State(
                HeapArray.of(model.params()), rows, network.iteration(), network.epoch());
    }

    private void addRowGradients(long[] keys, double[] gradients, int examples) {
        int first = space.denseRows();
        for (int layer = 0; layer < layers.size(); layer++) {
            long[] ids = space.ids(keys, layer);
            int dim = layers.get(layer).dim();
            float[] sums = new float[ids.length * dim];
            for (int at = 0; at < sums.length; at++) {
                sums[at] = (float) gradients[(first + at / dim) * space.width() + at % dim];
            }
            layers.get(layer).addGradients(ids, sums, examples, network.iteration(), network.epoch());
            first += ids.length;
        }
    }

    private static Model readCheckpoint(Path file, Consumer<String> checkProgress) throws IOException {
        try {
            return MxNetworks.loadWithProgress(file, checkProgress);
        } catch (InvalidFileException e) {
            throw new IllegalArgumentException(e.getMessage() + ": choose another path for the checkpoint", e);
        }
    }
}
