package io.mxbridge.coding.solver;

import io.mxbridge.coding.internal.Matrix;
import io.mxbridge.coding.internal.Vectors;
import io.mxbridge.coding.solver.internal.Point;
import io.mxbridge.coding.solver.internal.RowBlock;
import java.io.Serializable;
import java.util.Arrays;

/**
 * Minimise {@code Σ loss(xᵢ·w + b, yᵢ) + l2/2·‖w‖² + l1·‖w‖₁} on centred data.
 *
 * <p>Centring only moves the intercept b, and for squared loss moves it to 0, so the frames need not know of it.
 *
 * @param centre what is taken from each feature, then from the label
 * @param startingIntercept the best b when w is 0
 */
record Problem(Loss loss, Terms terms, long rows, boolean hasIntercept, double[] centre, double startingIntercept)
        implements Serializable {

    /** The penalties, and the factor between this objective and the one that users are shown. */
    record Terms(double scale, double l2, double l1) implements Serializable {}

    static Problem of(Model model, double parameter, boolean hasIntercept, Summary data) {
        double[] centre = hasIntercept ? data.means() : new double[data.features() + 1];
        double intercept = 0;
        if (hasIntercept && model.loss == Loss.LOGISTIC) {
            double share = centre[data.features()];
            intercept = Math.log(share / (1 - share));
            centre[data.features()] = 0;
        }
        return new Problem(
                model.loss, model.terms(parameter, data.rows()), data.rows(), hasIntercept, centre, intercept);
    }

    int features() {
        return centre.length - 1;
    }

    Point start() {
        return new Point(new double[features()], startingIntercept);
    }

    /** [X | y], centred. */
    Matrix featuresAndLabels(RowBlock block) {
        return centred(block, centre.length);
    }

    /** X, centred. */
    Matrix features(RowBlock block) {
        return centred(block, features());
    }

    /** y, centred. */
    double[] labels(RowBlock block) {
        return Arrays.stream(block.rows())
                .mapToDouble(row -> row[features()] - centre[features()])
                .toArray();
    }

    double penalty(double[] weights) {
        double absolute = 0;
        for (double weight : weights) {
            absolute += Math.abs(weight);
        }
        return terms.l2 / 2 * Vectors.dot(weights, weights) + terms.l1 * absolute;
    }

    /** The norm of the objective's least subgradient in w, which is 0 only at the optimum. */
    double steepness(double[] weights, double[] lossGradient) {
        double[] least = Vectors.plus(lossGradient, terms.l2, weights);
        for (int j = 0; j < least.length; j++) {
            least[j] = weights[j] == 0 ? shrink(least[j], terms.l1) : least[j] + Math.copySign(terms.l1, weights[j]);
        }
        return Vectors.norm(least);
    }

    /** The intercept for data that is not centred. */
    double originalIntercept(Point point) {
        return point.intercept() + centre[features()] - Vectors.dot(point.weights(), centre);
    }

    /** Soft thresholding, the proximal map of the absolute value. */
    static double shrink(double value, double threshold) {
        return Math.abs(value) <= threshold ? 0 : value - Math.copySign(threshold, value);
    }

    private Matrix centred(RowBlock block, int columns) {
        double[][] rows = block.rows();
        double[] values = new double[rows.length * columns];
        for (int row = 0; row < rows.length; row++) {
            for (int column = 0; column < columns; column++) {
                values[row * columns + column] = rows[row][column] - centre[column];
            }
        }
        return new Matrix(rows.length, columns, values);
    }
}
