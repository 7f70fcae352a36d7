package io.mxbridge.coding.solver;

import io.mxbridge.coding.internal.Cholesky;
import io.mxbridge.coding.internal.Matrix;
import io.mxbridge.coding.internal.Vectors;
import io.mxbridge.coding.solver.internal.Point;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Chooses each step of block coordinate descent: the best combination of the new direction, the intercept and the last
 * few steps, by Newton's method.
 *
 * <p>Knowing what each of these does to the rows' scores, it needs neither the features nor a further round. The
 * objective never rises, there is no step size, and on a quadratic with all workers this is conjugate gradients.
 */
final class SubspaceSearch {
    private static final int MEMORY = 10;
    private static final int MAX_NEWTON_STEPS = 8;
    private static final double NEWTON_TOLERANCE = 1e-6;
    private static final int MAX_HALVINGS = 40;
    private static final double SUFFICIENT_DECREASE = 1e-4;
    private static final double ROUNDING = Math.ulp(1.0);

    /** Steps are made of earlier steps, so their errors can compound. Beyond this, the memory is dropped. */
    private static final double MAX_ERROR = 1e-11;

    private final Problem problem;
    private final double[] labels;
    private final List<Direction> lasting = new ArrayList<>();
    /** The newest first. */
    private final List<Direction> recent = new ArrayList<>();

    private Point point;
    private double[] scores;
    private double objective;

    /**
     * A change in the point, with the change that it makes in the scores.
     *
     * @param error how far rounding may have set the two apart, relative to their size
     */
    private record Direction(Point change, double[] image, double error) {}

    SubspaceSearch(Problem problem, double[] labels) {
        this.problem = problem;
        this.labels = labels;
        point = problem.start();
        scores = filled(point.intercept());
        objective = problem.loss().total(scores, labels);
        if (problem.hasIntercept()) {
            lasting.add(new Direction(new Point(new double[problem.features()], 1), filled(1), 0));
        }
    }

    Point point() {
        return point;
    }

    double objective() {
        return objective;
    }

    /** The derivative of the loss in each row's score. */
    double[] slopes() {
        return problem.loss().slopes(scores, labels);
    }

    /** Takes one step, given a direction d for the weights and X·d. */
    void moveAlong(double[] weights, double[] image) {
        List<Direction> basis = new ArrayList<>(lasting);
        basis.add(new Direction(new Point(weights, 0), image, 0));
        basis.addAll(recent);

        Direction step = combine(basis, descend(basis));
        if (step.error <= MAX_ERROR) {
            recent.add(0, step);
            recent.subList(Math.min(MEMORY, recent.size()), recent.size()).clear();
        } else {
            recent.clear();
        }
    }

    /** Moves to the least objective in the span of the basis, and returns how much of each direction that took. */
    private double[] descend(List<Direction> basis) {
        double[] total = new double[basis.size()];
        double firstDecrease = 0;
        for (int left = problem.loss() == Loss.SQUARED ? 1 : MAX_NEWTON_STEPS; left > 0; left--) {
            double[] gradient = gradient(basis);
            double[] newton = Vectors.scaled(-1, Cholesky.solve(hessian(basis), gradient));
            double decrease = -Vectors.dot(newton, gradient);
            if (decrease <= NEWTON_TOLERANCE * firstDecrease) {
                break;
            }
            firstDecrease = Math.max(firstDecrease, decrease);
            Vectors.addTo(total, backtrack(combine(basis, newton), decrease), newton);
        }
        return total;
    }

    /** Takes as much of a move as lowers the objective, and returns that share. */
    private double backtrack(Direction move, double decrease) {
        // Near the optimum, the decrease is smaller than the rounding in a sum over the rows.
        double allowed = objective * (1 + ROUNDING * labels.length);
        double share = 1;
        for (int halvings = 0; halvings < MAX_HALVINGS; halvings++, share /= 2) {
            Point tried = point.plus(share, move.change);
            double[] triedScores = Vectors.plus(scores, share, move.image);
            double value = problem.loss().total(triedScores, labels) + problem.penalty(tried.weights());
            if (value <= allowed - SUFFICIENT_DECREASE * share * decrease) {
                point = tried;
                scores = triedScores;
                objective = value;
                return share;
            }
        }
        return 0;
    }

    private double[] gradient(List<Direction> basis) {
        double[] slopes = slopes();
        return basis.stream()
                .mapToDouble(direction -> Vectors.dot(direction.image, slopes)
                        + problem.terms().l2() * Vectors.dot(direction.change.weights(), point.weights()))
                .toArray();
    }

    private Matrix hessian(List<Direction> basis) {
        double[] roots = Arrays.stream(scores)
                .map(score -> Math.sqrt(problem.loss().curvature(score)))
                .toArray();
        double rootL2 = Math.sqrt(problem.terms().l2());
        int width = roots.length + problem.features();
        double[] values = new double[basis.size() * width];
        int next = 0;
        for (Direction direction : basis) {
            for (int row = 0; row < roots.length; row++) {
                values[next++] = roots[row] * direction.image[row];
            }
            for (double weight : direction.change.weights()) {
                values[next++] = rootL2 * weight;
            }
        }
        Matrix factor = new Matrix(basis.size(), width, values);
        return factor.timesTranspose(factor);
    }

    private Direction combine(List<Direction> basis, double[] amounts) {
        Point change = new Point(new double[problem.features()], 0);
        double[] image = new double[labels.length];
        double error = 0;
        for (int i = 0; i < amounts.length; i++) {
            Direction part = basis.get(i);
            change = change.plus(amounts[i], part.change);
            Vectors.addTo(image, amounts[i], part.image);
            error = Math.hypot(error, amounts[i] * Vectors.norm(part.image) * (part.error + ROUNDING));
        }
        return new Direction(change, image, error / Vectors.norm(image));
    }

    private double[] filled(double value) {
        double[] values = new double[labels.length];
        Arrays.fill(values, value);
        return values;
    }
}
