package io.mxbridge.optim;

import io.mxbridge.internal.kernel.ArrayKernel;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;

/** The rows of a column-major gradient that are not all zero, in the form that the chosen kernel needs. */
sealed interface LazyRows permits TouchedRows, RowMask {
    static LazyRows of(INDArray gradient, int rows, int columns) {
        if (gradient.length() != (long) rows * columns) {
            throw new IllegalStateException("an embedding that was bound as " + rows + " x " + columns + " now has "
                    + gradient.length() + " weights: call MxUpdaters.install again after changing a layer");
        }
        DataType type = gradient.dataType();
        if (type != DataType.FLOAT && type != DataType.DOUBLE) {
            throw new IllegalArgumentException("the gradient must be FLOAT or DOUBLE, got " + type);
        }
        return ArrayKernel.isChosen() ? RowMask.of(gradient, rows) : TouchedRows.of(gradient, rows, columns);
    }

    /** Sets all other rows of an update to zero. */
    void zeroOthers(INDArray update);
}
