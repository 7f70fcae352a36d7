package io.mxbridge.coding.solver;

import io.mxbridge.coding.internal.Matrix;
import io.mxbridge.coding.internal.Vectors;
import io.mxbridge.coding.solver.internal.Point;
import io.mxbridge.coding.solver.internal.RowBlock;
import io.mxbridge.coding.solver.internal.Rows;
import java.util.List;

/**
 * The truth about some points, from one pass over the data as it was given. The first k workers can only estimate it.
 *
 * @param objectives one for each point
 * @param lossGradient at the last point
 */
record Evaluation(double[] objectives, double[] lossGradient) {
    static Evaluation of(List<Point> points, Problem problem, Rows data) {
        Matrix weights = Matrix.ofRows(points.stream().map(Point::weights).toArray(double[][]::new));
        double[] intercepts = points.stream().mapToDouble(Point::intercept).toArray();
        double[][] sums = data.reduce(block -> sums(block, problem, weights, intercepts), Evaluation::merge)
                .orElseThrow();
        for (int i = 0; i < points.size(); i++) {
            sums[0][i] += problem.penalty(points.get(i).weights());
        }
        return new Evaluation(sums[0], sums[1]);
    }

    private static double[][] sums(RowBlock block, Problem problem, Matrix weights, double[] intercepts) {
        Matrix features = problem.features(block);
        double[] labels = problem.labels(block);
        Matrix products = weights.timesTranspose(features);
        double[] losses = new double[intercepts.length];
        double[] scores = new double[labels.length];
        for (int point = 0; point < losses.length; point++) {
            for (int row = 0; row < scores.length; row++) {
                scores[row] = products.get(point, row) + intercepts[point];
            }
            losses[point] = problem.loss().total(scores, labels);
        }
        Matrix lastSlopes = Matrix.column(problem.loss().slopes(scores, labels));
        return new double[][] {losses, features.transposeTimes(lastSlopes).values()};
    }

    private static double[][] merge(double[][] left, double[][] right) {
        Vectors.addTo(left[0], 1, right[0]);
        Vectors.addTo(left[1], 1, right[1]);
        return left;
    }
}
