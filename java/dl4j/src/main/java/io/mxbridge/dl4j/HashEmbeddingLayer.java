package io.mxbridge.dl4j;

import io.mxbridge.dl4j.internal.embedding.FieldEmbedding;
import io.mxbridge.dl4j.internal.embedding.HashLayers;
import io.mxbridge.dl4j.internal.embedding.TableSpec;
import io.mxbridge.optim.MxOptimizer;
import io.mxbridge.table.Initializer;
import java.util.Collection;
import java.util.Objects;
import org.deeplearning4j.nn.api.Layer;
import org.deeplearning4j.nn.api.ParamInitializer;
import org.deeplearning4j.nn.conf.InputPreProcessor;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.FeedForwardLayer;
import org.deeplearning4j.nn.conf.memory.LayerMemoryReport;
import org.deeplearning4j.optimize.api.TrainingListener;
import org.nd4j.linalg.activations.impl.ActivationIdentity;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.shade.jackson.annotation.JsonProperty;
import org.nd4j.shade.jackson.annotation.JsonUnwrapped;

/**
 * Embeds raw int64 ids through a table that grows, so that a step costs what its batch does, whatever the vocabulary.
 *
 * <pre>{@code
 * new HashEmbeddingLayer.Builder().nIn(2).nOut(16).updater(new MxAdagrad(0.1)).build()
 * }</pre>
 *
 * <p>The input comes straight from one of the network's inputs, as integers of shape {@code [batch, nIn]}. The output
 * has each example's rows side by side, as {@code [batch, nIn * nOut]}. The fields share one table, so one id is one row
 * in all of them. Training inserts ids; inference inserts nothing, and reads zeros for an unknown id.
 *
 * <p>The updater, the layer's own or the network's, must be an {@link MxOptimizer}. Schedules, {@code setLearningRate},
 * L1, L2, weight decay and gradient normalization act on the rows of the batch. The rows are float32 and are not among
 * the network's parameters: {@link MxNetworks} gives access to them, and saves them.
 */
public final class HashEmbeddingLayer extends FeedForwardLayer {
    private static final long serialVersionUID = 1L;

    @JsonProperty
    @JsonUnwrapped
    private TableSpec rows;

    /** For JSON, which then sets the fields. */
    private HashEmbeddingLayer() {
        this(new Builder());
    }

    private HashEmbeddingLayer(Builder builder) {
        super(builder);
        rows = builder.rows.copy();
    }

    @Override
    public Layer instantiate(
            NeuralNetConfiguration conf,
            Collection<TrainingListener> listeners,
            int index,
            INDArray params,
            boolean initializeParams,
            DataType dataType) {
        return new FieldEmbedding(conf, dataType).open(listeners, index, initializeParams);
    }

    @Override
    public ParamInitializer initializer() {
        return HashLayers.initializer(rows);
    }

    @Override
    public InputType getOutputType(int index, InputType inputType) {
        return InputType.feedForward(HashLayers.fields(this) * nOut);
    }

    @Override
    public InputPreProcessor getPreProcessorForInputType(InputType inputType) {
        if (!(inputType instanceof InputType.InputTypeFeedForward)) {
            throw new IllegalArgumentException(
                    HashLayers.label(this) + " takes InputType.feedForward(fields), got " + inputType);
        }
        return null;
    }

    /** Leaves out the table, whose size depends on the data. */
    @Override
    public LayerMemoryReport getMemoryReport(InputType inputType) {
        return HashLayers.memoryReport(this, inputType);
    }

    @Override
    public HashEmbeddingLayer clone() {
        HashEmbeddingLayer copy = (HashEmbeddingLayer) super.clone();
        copy.rows = rows.copy();
        return copy;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof HashEmbeddingLayer that && super.equals(that) && rows.equals(that.rows);
    }

    @Override
    public int hashCode() {
        return Objects.hash(super.hashCode(), rows);
    }

    /** Builds a {@link HashEmbeddingLayer}. {@code nIn} is the ids in an example, 1 by default, and {@code nOut} a row's size. */
    @SuppressWarnings("unchecked") // DL4J lets the caller choose the type that build() returns
    public static final class Builder extends FeedForwardLayer.Builder<Builder> {
        private final TableSpec rows = new TableSpec();

        /** Starts with the identity activation, whatever the network's is. */
        public Builder() {
            activationFn = new ActivationIdentity();
        }

        /**
         * Names the table, which is otherwise called as the layer is. Layers that name one table share its rows, and
         * their gradients are summed into one step. They must agree on {@code nOut}, the updater, the regularization and
         * the table's settings.
         */
        public Builder table(String name) {
            rows.table = Objects.requireNonNull(name, "table");
            return this;
        }

        /** Sets how new rows are drawn. The default is normal, with a standard deviation of 0.01. */
        public Builder initializer(Initializer value) {
            rows.rowInitializer = Objects.requireNonNull(value, "initializer");
            return this;
        }

        /** Gives an id a row only once training has seen it this often. The default is 1. */
        public Builder accessThreshold(int value) {
            rows.accessThreshold = value;
            return this;
        }

        /** Sets ids that read zeros and are never stored, as for a field that is missing. By default there are none. */
        public Builder paddingKeys(long... keys) {
            rows.paddingKeys = keys.clone();
            return this;
        }

        /** Caps the table's memory. A batch that would pass it is refused before the network changes. */
        public Builder maxBytes(long value) {
            rows.maxBytes = value;
            return this;
        }

        /** Keeps at most this many rows, by evicting rare and stale ids. By default there is no limit. */
        public Builder maxRows(long value) {
            rows.maxRows = value;
            return this;
        }

        /** Evicts the ids that training has not used for this many steps. By default they stay. */
        public Builder idleSteps(long value) {
            rows.idleSteps = value;
            return this;
        }

        @Override
        public HashEmbeddingLayer build() {
            return HashLayers.checked(new HashEmbeddingLayer(this), allParamConstraints, weightConstraints);
        }
    }
}
