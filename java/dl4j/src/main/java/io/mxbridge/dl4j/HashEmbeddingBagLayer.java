package io.mxbridge.dl4j;

import io.mxbridge.dl4j.internal.embedding.BagEmbedding;
import io.mxbridge.dl4j.internal.embedding.HashLayers;
import io.mxbridge.table.Combiner;
import java.util.Collection;
import java.util.Objects;
import org.deeplearning4j.nn.api.Layer;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.optimize.api.TrainingListener;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.shade.jackson.annotation.JsonProperty;

/**
 * Combines the rows of a bag of raw int64 ids into one, with no array of all the rows in between.
 *
 * <pre>{@code
 * new HashEmbeddingBagLayer.Builder().nOut(16).combiner(Combiner.SUM).build()
 * }</pre>
 *
 * <p>The input is {@code [batch, length]}, and the output {@code [batch, nOut]}. A mask of the input's shape holds each
 * id's weight, and 0 leaves it out. Padding keys are left out too. An empty bag reads zeros.
 */
public final class HashEmbeddingBagLayer extends BaseHashListLayer {
    private static final long serialVersionUID = 1L;

    @JsonProperty
    private final Combiner combiner;

    /** For JSON, which then sets the fields. */
    private HashEmbeddingBagLayer() {
        this(new Builder());
    }

    private HashEmbeddingBagLayer(Builder builder) {
        super(builder);
        combiner = builder.combiner;
    }

    @Override
    public Layer instantiate(
            NeuralNetConfiguration conf,
            Collection<TrainingListener> listeners,
            int index,
            INDArray params,
            boolean initializeParams,
            DataType dataType) {
        return new BagEmbedding(conf, dataType, combiner).open(listeners, index, initializeParams);
    }

    @Override
    public InputType getOutputType(int index, InputType inputType) {
        return InputType.feedForward(nOut);
    }

    @Override
    Combiner form() {
        return combiner;
    }

    /** Builds the layer. {@code nOut} is a row's size. */
    @SuppressWarnings("unchecked") // DL4J lets the caller choose the type that build() returns
    public static final class Builder extends BaseHashListLayer.Builder<Builder> {
        private Combiner combiner = Combiner.MEAN;

        /** Starts with the identity activation, whatever the network's is. */
        public Builder() {}

        /** Sets how a bag's rows become one. The default is their mean. */
        public Builder combiner(Combiner value) {
            combiner = Objects.requireNonNull(value, "combiner");
            return this;
        }

        @Override
        public HashEmbeddingBagLayer build() {
            return HashLayers.checked(new HashEmbeddingBagLayer(this), allParamConstraints, weightConstraints);
        }
    }
}
