package io.mxbridge.dl4j;

import io.mxbridge.dl4j.internal.embedding.HashLayers;
import io.mxbridge.dl4j.internal.embedding.TableSpec;
import io.mxbridge.table.Initializer;
import java.util.Objects;
import org.deeplearning4j.nn.api.ParamInitializer;
import org.deeplearning4j.nn.conf.InputPreProcessor;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.FeedForwardLayer;
import org.deeplearning4j.nn.conf.memory.LayerMemoryReport;
import org.nd4j.linalg.activations.impl.ActivationIdentity;
import org.nd4j.shade.jackson.annotation.JsonProperty;
import org.nd4j.shade.jackson.annotation.JsonUnwrapped;

/**
 * A hash layer that reads a list of ids for each example, padded to one length, with a mask. Masked ids are neither read,
 * counted nor inserted, so the padding may be any number. In all else it is like a {@link HashEmbeddingLayer}.
 */
public abstract class BaseHashListLayer extends FeedForwardLayer {
    private static final long serialVersionUID = 1L;

    @JsonProperty
    @JsonUnwrapped
    private TableSpec rows;

    BaseHashListLayer(Builder<?> builder) {
        super(builder);
        rows = builder.rows.copy();
    }

    @Override
    public final ParamInitializer initializer() {
        return HashLayers.initializer(rows);
    }

    /** Takes {@code InputType.feedForward(length)}, or {@code InputType.recurrent} with the ids in a time step. */
    @Override
    public final void setNIn(InputType inputType, boolean override) {
        if (nIn <= 0 || override) {
            nIn = inputType instanceof InputType.InputTypeRecurrent steps ? steps.getSize() : 1;
        }
    }

    @Override
    public final InputPreProcessor getPreProcessorForInputType(InputType inputType) {
        if (inputType.getType() != InputType.Type.FF && inputType.getType() != InputType.Type.RNN) {
            throw new IllegalArgumentException(HashLayers.label(this)
                    + " takes InputType.feedForward(length) or InputType.recurrent(1), got " + inputType);
        }
        return null;
    }

    @Override
    public final LayerMemoryReport getMemoryReport(InputType inputType) {
        return HashLayers.memoryReport(this, inputType);
    }

    @Override
    public final BaseHashListLayer clone() {
        BaseHashListLayer copy = (BaseHashListLayer) super.clone();
        copy.rows = rows.copy();
        return copy;
    }

    @Override
    public final boolean equals(Object other) {
        return other instanceof BaseHashListLayer that
                && super.equals(that)
                && rows.equals(that.rows)
                && form() == that.form();
    }

    @Override
    public final int hashCode() {
        return Objects.hash(super.hashCode(), rows, form().name());
    }

    /** The setting that says how the rows make the output. */
    abstract Enum<?> form();

    /**
     * The settings of the table, as {@link HashEmbeddingLayer.Builder} describes them.
     *
     * @param <B> the builder itself
     */
    public abstract static class Builder<B extends Builder<B>> extends FeedForwardLayer.Builder<B> {
        private final TableSpec rows = new TableSpec();

        Builder() {
            activationFn = new ActivationIdentity();
        }

        /** See {@link HashEmbeddingLayer.Builder#table}. */
        public final B table(String name) {
            return having(() -> rows.table = Objects.requireNonNull(name, "table"));
        }

        /** See {@link HashEmbeddingLayer.Builder#initializer}. */
        public final B initializer(Initializer value) {
            return having(() -> rows.rowInitializer = Objects.requireNonNull(value, "initializer"));
        }

        /** See {@link HashEmbeddingLayer.Builder#accessThreshold}. */
        public final B accessThreshold(int value) {
            return having(() -> rows.accessThreshold = value);
        }

        /** See {@link HashEmbeddingLayer.Builder#paddingKeys}. The layers after this one see only the mask. */
        public final B paddingKeys(long... keys) {
            return having(() -> rows.paddingKeys = keys.clone());
        }

        /** See {@link HashEmbeddingLayer.Builder#maxBytes}. */
        public final B maxBytes(long value) {
            return having(() -> rows.maxBytes = value);
        }

        /** See {@link HashEmbeddingLayer.Builder#maxRows}. */
        public final B maxRows(long value) {
            return having(() -> rows.maxRows = value);
        }

        /** See {@link HashEmbeddingLayer.Builder#idleSteps}. */
        public final B idleSteps(long value) {
            return having(() -> rows.idleSteps = value);
        }

        @SuppressWarnings("unchecked")
        private B having(Runnable setting) {
            setting.run();
            return (B) this;
        }
    }
}
