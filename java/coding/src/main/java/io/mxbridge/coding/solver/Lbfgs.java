package io.mxbridge.coding.solver;

import io.mxbridge.coding.internal.Vectors;
import java.util.ArrayList;
import java.util.List;

/** L-BFGS with curvature from the workers that answered twice running, and a line search in a second first-k round. */
final class Lbfgs implements Descent {
    private static final int MEMORY = 10;

    /** Times k/m, this is the share of the line search's step that is taken: fewer workers misjudge it by more. */
    private static final double TRUST = 0.9;

    private final LeastSquares objective;
    private final Scaling scaling;
    /** The newest first. */
    private final List<Pair> pairs = new ArrayList<>();

    private double[] weights;
    private LeastSquares.Sample last;

    /** A move, the change that it made in the gradient, and their inner product. */
    private record Pair(double[] move, double[] change, double product) {}

    Lbfgs(LeastSquares objective, Scaling scaling) {
        this.objective = objective;
        this.scaling = scaling;
        weights = objective.problem().start().weights();
    }

    @Override
    public Step step() {
        LeastSquares.Sample sample = objective.at(weights);
        if (last != null) {
            remember(Vectors.plus(weights, -1, last.weights()), objective.gradientChange(last, sample));
        }
        last = sample;

        double[] uphill = inverseHessianTimes(sample.gradient());
        double curvature = objective.curvatureAlong(uphill);
        if (curvature != 0) {
            double exact = Vectors.dot(uphill, sample.gradient()) / curvature;
            weights = Vectors.plus(weights, -TRUST / objective.scale() * exact, uphill);
        }
        return sample.leadingTo(weights, Vectors.norm(sample.gradient()));
    }

    private void remember(double[] move, double[] change) {
        if (change == null) {
            return;
        }
        double product = Vectors.dot(move, change);
        // The objective is convex, so only rounding can fail this.
        if (product > Math.ulp(1.0) * Vectors.norm(move) * Vectors.norm(change) + Double.MIN_NORMAL) {
            pairs.add(0, new Pair(move, change, product));
            if (pairs.size() > MEMORY) {
                pairs.remove(MEMORY);
            }
        }
    }

    /** Nocedal's two loops. */
    private double[] inverseHessianTimes(double[] gradient) {
        if (pairs.isEmpty()) {
            return scaling.divide(gradient);
        }
        double[] result = gradient.clone();
        double[] shares = new double[pairs.size()];
        for (int i = 0; i < shares.length; i++) {
            Pair pair = pairs.get(i);
            shares[i] = Vectors.dot(pair.move, result) / pair.product;
            Vectors.addTo(result, -shares[i], pair.change);
        }
        Pair newest = pairs.get(0);
        double size = newest.product / Vectors.dot(newest.change, scaling.divide(newest.change));
        result = Vectors.scaled(size, scaling.divide(result));
        for (int i = shares.length - 1; i >= 0; i--) {
            Pair pair = pairs.get(i);
            Vectors.addTo(result, shares[i] - Vectors.dot(pair.change, result) / pair.product, pair.move);
        }
        return result;
    }
}
