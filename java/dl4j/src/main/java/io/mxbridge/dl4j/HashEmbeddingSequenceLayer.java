package io.mxbridge.dl4j;

import io.mxbridge.dl4j.internal.embedding.HashLayers;
import io.mxbridge.dl4j.internal.embedding.SequenceEmbedding;
import java.util.Collection;
import java.util.Objects;
import org.deeplearning4j.nn.api.Layer;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.RNNFormat;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.optimize.api.TrainingListener;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.shade.jackson.annotation.JsonProperty;

/**
 * Embeds a sequence of raw int64 ids, for DL4J's recurrent, attention and pooling layers.
 *
 * <pre>{@code
 * new HashEmbeddingSequenceLayer.Builder().table("items").nOut(32).build()
 * }</pre>
 *
 * <p>The input is {@code [batch, length]}, or {@code [batch, nIn, length]} where a time step has several ids. The output
 * is {@code [batch, nIn * nOut, length]}. A mask is {@code [batch, length]}: masked steps are zeros, and the mask goes on
 * to the next layer.
 */
public final class HashEmbeddingSequenceLayer extends BaseHashListLayer {
    private static final long serialVersionUID = 1L;

    @JsonProperty
    private final RNNFormat outputDataFormat;

    /** For JSON, which then sets the fields. */
    private HashEmbeddingSequenceLayer() {
        this(new Builder());
    }

    private HashEmbeddingSequenceLayer(Builder builder) {
        super(builder);
        outputDataFormat = builder.outputDataFormat;
    }

    @Override
    public Layer instantiate(
            NeuralNetConfiguration conf,
            Collection<TrainingListener> listeners,
            int index,
            INDArray params,
            boolean initializeParams,
            DataType dataType) {
        return new SequenceEmbedding(conf, dataType, outputDataFormat).open(listeners, index, initializeParams);
    }

    @Override
    public InputType getOutputType(int index, InputType inputType) {
        long length = inputType instanceof InputType.InputTypeRecurrent steps
                ? steps.getTimeSeriesLength()
                : inputType.arrayElementsPerExample();
        return InputType.recurrent(HashLayers.fields(this) * nOut, length, outputDataFormat);
    }

    @Override
    RNNFormat form() {
        return outputDataFormat;
    }

    /** Builds the layer. {@code nIn} is the ids in a time step, 1 by default, and {@code nOut} a row's size. */
    @SuppressWarnings("unchecked") // DL4J lets the caller choose the type that build() returns
    public static final class Builder extends BaseHashListLayer.Builder<Builder> {
        private RNNFormat outputDataFormat = RNNFormat.NCW;

        /** Starts with the identity activation, whatever the network's is. */
        public Builder() {}

        /** With {@code NWC}, the output is {@code [batch, length, nIn * nOut]}. The default is {@code NCW}. */
        public Builder outputDataFormat(RNNFormat value) {
            outputDataFormat = Objects.requireNonNull(value, "outputDataFormat");
            return this;
        }

        @Override
        public HashEmbeddingSequenceLayer build() {
            return HashLayers.checked(new HashEmbeddingSequenceLayer(this), allParamConstraints, weightConstraints);
        }
    }
}
