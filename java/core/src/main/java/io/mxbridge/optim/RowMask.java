package io.mxbridge.optim;

import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.ops.transforms.Transforms;

/** Touched rows as a column of ones and zeros, which stays on the backend's device. */
record RowMask(INDArray column) implements LazyRows {
    static RowMask of(INDArray gradient, int rows) {
        INDArray matrix = gradient.reshape('f', rows, gradient.length() / rows);
        return new RowMask(Transforms.sign(Transforms.abs(matrix, true).max(true, 1), false));
    }

    /** Views a flat, column-major array as a matrix of these rows. */
    INDArray matrix(INDArray flat) {
        return flat.reshape('f', column.length(), flat.length() / column.length());
    }

    /** Takes the touched rows from {@code next}, which it overwrites, and the others from {@code before}. */
    INDArray choose(INDArray next, INDArray before) {
        return next.muliColumnVector(column).addi(before.mulColumnVector(column.rsub(1)));
    }

    @Override
    public void zeroOthers(INDArray update) {
        update.assign(matrix(update).mulColumnVector(column).reshape('f', update.shape()));
    }
}
