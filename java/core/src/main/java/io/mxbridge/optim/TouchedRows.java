package io.mxbridge.optim;

import io.mxbridge.internal.Parallel;
import io.mxbridge.internal.memory.Block;
import io.mxbridge.internal.memory.DenseView;
import io.mxbridge.internal.memory.Memory;
import java.util.stream.IntStream;
import org.nd4j.linalg.api.ndarray.INDArray;

/** Touched rows as runs, for the kernels that work on host memory. */
final class TouchedRows implements LazyRows {
    private final int rows;
    private final int columns;
    private final int width;
    /** Where runs of touched rows start and end, in turn. */
    private final int[] edges;

    /** Rewrites the values of one row, which lie side by side. */
    interface RowVisitor {
        void visit(long values, long bytes, long row);
    }

    private TouchedRows(boolean[] touched, int columns, int width) {
        this.rows = touched.length;
        this.columns = columns;
        this.width = width;
        this.edges = IntStream.rangeClosed(0, rows)
                .filter(row -> (row < rows && touched[row]) != (row > 0 && touched[row - 1]))
                .toArray();
    }

    static TouchedRows of(INDArray gradient, int rows, int columns) {
        boolean[] touched = new boolean[rows];
        int width = gradient.dataType().width();
        try (DenseView values = DenseView.reading(gradient, "the gradient", 'f')) {
            Parallel.forEach(rows, 4096, (from, to) -> {
                for (long column = 0; column < columns; column++) {
                    mark(touched, (int) from, (int) to, values.address() + column * rows * width, width);
                }
            });
        }
        return new TouchedRows(touched, columns, width);
    }

    /** Visits each stretch of touched values, as a range of bytes from the start of the matrix. */
    void forEachStretch(Parallel.Body visitor) {
        for (long column = 0; column < columns; column++) {
            for (int edge = 0; edge < edges.length; edge += 2) {
                visitor.run(offset(edges[edge], column), offset(edges[edge + 1], column));
            }
        }
    }

    /** Visits a copy of each touched row of a matrix, and writes it back. */
    void forEachRow(long matrix, RowVisitor visitor) {
        long bytes = (long) columns * width;
        long columnBytes = offset(0, 1);
        try (Block copy = new Block(bytes)) {
            for (int edge = 0; edge < edges.length; edge += 2) {
                for (int row = edges[edge]; row < edges[edge + 1]; row++) {
                    copyRow(matrix + offset(row, 0), columnBytes, copy.address(), width);
                    visitor.visit(copy.address(), bytes, row);
                    copyRow(copy.address(), width, matrix + offset(row, 0), columnBytes);
                }
            }
        }
    }

    @Override
    public void zeroOthers(INDArray update) {
        try (DenseView values = DenseView.writing(update, "the update", 'f')) {
            zeroOthers(values.address());
        }
    }

    void zeroOthers(long matrix) {
        for (long column = 0; column < columns; column++) {
            for (int edge = 0; edge <= edges.length; edge += 2) {
                int from = edge == 0 ? 0 : edges[edge - 1];
                int to = edge == edges.length ? rows : edges[edge];
                Memory.fill(matrix + offset(from, column), (long) (to - from) * width, 0);
            }
        }
    }

    private void copyRow(long from, long fromStride, long to, long toStride) {
        for (long column = 0; column < columns; column++) {
            Memory.copy(from + column * fromStride, to + column * toStride, width);
        }
    }

    private long offset(int row, long column) {
        return (column * rows + row) * width;
    }

    private static void mark(boolean[] touched, int from, int to, long column, int width) {
        for (int row = from; row < to; row++) {
            long at = column + (long) row * width;
            if (width == Float.BYTES ? Memory.getFloat(at) != 0 : Memory.getDouble(at) != 0) {
                touched[row] = true;
            }
        }
    }
}
