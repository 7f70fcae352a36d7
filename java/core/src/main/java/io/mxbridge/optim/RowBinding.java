package io.mxbridge.optim;

import io.mxbridge.internal.Internal;
import java.util.Objects;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.learning.regularization.Regularization;
import org.nd4j.shade.jackson.annotation.JsonCreator;
import org.nd4j.shade.jackson.annotation.JsonProperty;

/**
 * A {@link WeightBinding} for the matrix of a DL4J embedding layer, which also makes the update lazy: a row whose
 * gradient is all zero keeps its weights and slots. {@code MxUpdaters.install} adds it.
 *
 * <p>It works as a pair round the layer's other regularizations. The first notes the touched rows before L2 makes them
 * all look touched, and the last takes back what DL4J's {@code WeightDecay} has added to the others.
 */
public final class RowBinding implements Regularization {
    private static final long serialVersionUID = 1L;

    @JsonProperty
    private final int rows;

    @JsonProperty
    private final int columns;

    @JsonProperty
    private final ApplyStep step;

    /** Takes the shape of the matrix, which lies in 'f' order, and which of the pair this is. */
    @Internal
    @JsonCreator
    public RowBinding(
            @JsonProperty("rows") int rows,
            @JsonProperty("columns") int columns,
            @JsonProperty("step") ApplyStep step) {
        if (rows < 1 || columns < 1) {
            throw new IllegalArgumentException(
                    "an embedding's nIn and nOut must be at least 1, got " + rows + " and " + columns);
        }
        this.rows = rows;
        this.columns = columns;
        this.step = Objects.requireNonNull(step, "step");
    }

    @Override
    public ApplyStep applyStep() {
        return step;
    }

    @Override
    public void apply(INDArray param, INDArray gradView, double lr, int iteration, int epoch) {
        WeightHandoff handoff = WeightHandoff.ofThisThread();
        if (step == ApplyStep.BEFORE_UPDATER) {
            handoff.add(new WeightHandoff.Variable(param, gradView, LazyRows.of(gradView, rows, columns)), iteration);
        } else {
            handoff.rowsJustUpdated(gradView).ifPresent(touched -> touched.zeroOthers(gradView));
        }
    }

    @Override
    public double score(INDArray param, int iteration, int epoch) {
        return 0;
    }

    @Override
    public RowBinding clone() {
        return new RowBinding(rows, columns, step);
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof RowBinding that && rows == that.rows && columns == that.columns && step == that.step;
    }

    @Override
    public int hashCode() {
        return Objects.hash(rows, columns, step.name());
    }

    @Override
    public String toString() {
        return "RowBinding(rows=" + rows + ", columns=" + columns + ", step=" + step + ")";
    }
}
