package io.mxbridge.coding.solver.internal;

import io.mxbridge.coding.internal.Matrix;
import io.mxbridge.coding.internal.Vectors;
import java.util.Arrays;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.eigen.Eigen;
import org.nd4j.linalg.factory.Nd4j;

/**
 * A least-squares problem in the coordinates of {@code X = UΣVᵀ}, from the largest singular value down.
 *
 * @param squares each σ²
 * @param directions the rows of Vᵀ
 * @param targets {@code VᵀXᵀy}
 * @param labelSquares {@code yᵀy}
 */
public record Spectrum(double[] squares, double[][] directions, double[] targets, double labelSquares) {
    /** Each block of rows gives a matrix of this many squared, and the driver decomposes their sum. */
    private static final int MAX_FEATURES = 2048;

    /** From XᵀX, which one pass can sum wherever the rows lie. U is never needed. */
    @SuppressWarnings("serial") // javac holds lambdas in any package named internal to the rules for the JDK's own
    public static Spectrum of(Rows data, Rows.Pass<Matrix> featuresAndLabels, int features) {
        if (features > MAX_FEATURES) {
            throw new IllegalArgumentException(
                    "sequential takes at most " + MAX_FEATURES + " features, got " + features + ": use another method");
        }
        double[] sums = data.reduce(
                        block -> {
                            Matrix rows = featuresAndLabels.over(block);
                            return rows.transposeTimes(rows).values();
                        },
                        (left, right) -> Vectors.plus(left, 1, right))
                .orElseThrow();
        Matrix gram = new Matrix(features + 1, features + 1, sums);
        double[][] square = new double[features][];
        Arrays.setAll(square, row -> Arrays.copyOf(gram.row(row), features));

        // The values come in ascending order, and the vectors replace the matrix's columns.
        INDArray vectors = Nd4j.createFromArray(square);
        double[] ascending =
                Eigen.symmetricGeneralizedEigenvalues(vectors).data().asDouble();
        double[] squares = new double[features];
        double[][] directions = new double[features][];
        Arrays.setAll(squares, i -> Math.max(0, ascending[features - 1 - i]));
        Arrays.setAll(
                directions,
                i -> vectors.getColumn(features - 1 - i).dup().data().asDouble());

        double[] withLabels = gram.row(features);
        double[] targets = Arrays.stream(directions)
                .mapToDouble(direction -> Vectors.dot(direction, withLabels))
                .toArray();
        return new Spectrum(squares, directions, targets, withLabels[features]);
    }
}
