package io.mxbridge.coding.solver;

import io.mxbridge.coding.internal.Vectors;
import java.util.BitSet;

/**
 * Proximal gradient, which with no L1 term is gradient descent.
 *
 * <p>It has Nesterov's momentum for as long as the same workers answer. Other workers have another objective, and
 * momentum would add up the differences. It also starts afresh when a step points uphill (O'Donoghue and Candès).
 */
final class ProximalGradient implements Descent {
    private final LeastSquares objective;
    private final Scaling scaling;
    private final double curvature;
    private double[] weights;
    private double[] lookahead;
    private BitSet lastResponders;
    private int streak;

    ProximalGradient(LeastSquares objective, Scaling scaling, long seed) {
        this.objective = objective;
        this.scaling = scaling;
        curvature = objective.curvatureBound(scaling, seed);
        weights = objective.problem().start().weights();
        lookahead = weights;
    }

    @Override
    public Step step() {
        LeastSquares.Sample sample = objective.at(lookahead);
        double threshold = objective.problem().terms().l1() / curvature;
        double[] next = Vectors.plus(lookahead, -1 / curvature, scaling.divide(sample.gradient()));
        for (int j = 0; j < next.length; j++) {
            next[j] = Problem.shrink(next[j], threshold / scaling.diagonal()[j]);
        }
        double[] downhill = scaling.times(Vectors.plus(next, -1, lookahead));
        double[] move = Vectors.plus(next, -1, weights);

        BitSet responders = sample.round().responders();
        streak = responders.equals(lastResponders) && Vectors.dot(downhill, move) > 0 ? streak + 1 : 0;
        lastResponders = responders;
        weights = next;
        lookahead = Vectors.plus(next, streak / (streak + 3.0), move);
        return sample.leadingTo(next, curvature * Vectors.norm(downhill));
    }
}
