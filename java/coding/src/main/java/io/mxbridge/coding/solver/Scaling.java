package io.mxbridge.coding.solver;

import io.mxbridge.coding.internal.Vectors;
import io.mxbridge.coding.solver.internal.Rows;
import java.util.Arrays;
import org.apache.commons.math3.util.MathArrays;

/**
 * A diagonal D that stands in for the Hessian of least squares, so that features in any units converge as standardized
 * ones do. It changes the path and not the optimum.
 */
record Scaling(double[] diagonal) {
    /** A feature that varies by less than this share of its mean may be a constant with rounding errors. */
    private static final double LEAST_SPREAD = 1e-6;

    static Scaling none(Problem problem) {
        double[] ones = new double[problem.features()];
        Arrays.fill(ones, 1);
        return new Scaling(ones);
    }

    static Scaling of(Problem problem, Rows data) {
        // With few rows, plain gradients stay in the rows' span. Scaled ones leave it, and only the penalty pulls back.
        if (problem.rows() <= problem.features()) {
            return none(problem);
        }
        double[] diagonal = new double[problem.features()];
        double[] squares = data.reduce(
                        block -> problem.features(block).columnSquares(), (left, right) -> Vectors.plus(left, 1, right))
                .orElseThrow();
        for (int j = 0; j < diagonal.length; j++) {
            double floor = problem.rows() * Math.pow(LEAST_SPREAD * problem.centre()[j], 2);
            double curvature = Math.max(squares[j], floor) + problem.terms().l2();
            diagonal[j] = curvature >= Double.MIN_NORMAL ? curvature : 1;
        }
        return new Scaling(diagonal);
    }

    /** D·x. */
    double[] times(double[] x) {
        return MathArrays.ebeMultiply(x, diagonal);
    }

    /** D⁻¹·x. */
    double[] divide(double[] x) {
        return MathArrays.ebeDivide(x, diagonal);
    }

    /** √(xᵀ·D·x). */
    double norm(double[] x) {
        return Math.sqrt(Vectors.dot(x, times(x)));
    }
}
