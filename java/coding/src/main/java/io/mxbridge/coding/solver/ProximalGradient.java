package io.mxbridge.coding.solver;

import io.mxbridge.coding.internal.Vectors;
import java.util.BitSet;
import java.util.function.BiPredicate;
import java.util.function.Function;

/**
 * Proximal gradient, which with no L1 term is gradient descent.
 *
 * <p>It has Nesterov's momentum for as long as the same workers answer. Other workers have another objective, and
 * momentum would add up the differences. It also starts afresh when a step points uphill (O'Donoghue and Candès).
 */
final class ProximalGradient implements Descent {
    private final Problem problem;
    private final Function<double[], LeastSquares.Sample> objective;
    private final Scaling scaling;
    private final double curvature;
    private final BiPredicate<BitSet, BitSet> sameObjective;
    private double[] weights;
    private double[] lookahead;
    private BitSet lastResponders;
    private int streak;

    ProximalGradient(LeastSquares objective, Scaling scaling, long seed) {
        this(objective.problem(), objective::at, scaling, objective.curvatureBound(scaling, seed), BitSet::equals);
    }

    /** @param sameObjective whether this step's responders show the objective that the last step's did */
    ProximalGradient(
            Problem problem,
            Function<double[], LeastSquares.Sample> objective,
            Scaling scaling,
            double curvature,
            BiPredicate<BitSet, BitSet> sameObjective) {
        this.problem = problem;
        this.objective = objective;
        this.scaling = scaling;
        this.curvature = curvature;
        this.sameObjective = sameObjective;
        weights = problem.start().weights();
        lookahead = weights;
    }

    @Override
    public Step step() {
        LeastSquares.Sample sample = objective.apply(lookahead);
        double threshold = problem.terms().l1() / curvature;
        double[] next = Vectors.plus(lookahead, -1 / curvature, scaling.divide(sample.gradient()));
        for (int j = 0; j < next.length; j++) {
            next[j] = Problem.shrink(next[j], threshold / scaling.diagonal()[j]);
        }
        double[] downhill = scaling.times(Vectors.plus(next, -1, lookahead));
        double[] move = Vectors.plus(next, -1, weights);

        BitSet responders = sample.round().responders();
        streak = sameObjective.test(responders, lastResponders) && Vectors.dot(downhill, move) > 0 ? streak + 1 : 0;
        lastResponders = responders;
        weights = next;
        lookahead = Vectors.plus(next, streak / (streak + 3.0), move);
        return sample.leadingTo(next, curvature * Vectors.norm(downhill));
    }
}
