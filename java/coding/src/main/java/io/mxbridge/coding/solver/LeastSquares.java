package io.mxbridge.coding.solver;

import io.mxbridge.coding.internal.Matrix;
import io.mxbridge.coding.internal.Vectors;
import io.mxbridge.coding.runner.Round;
import io.mxbridge.coding.runner.Workers;
import io.mxbridge.coding.solver.internal.EncodedShard;
import io.mxbridge.coding.solver.internal.Point;
import io.mxbridge.coding.solver.internal.Rows;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Random;

/**
 * The smooth part of a least-squares objective, as the first k of m workers see it: their sum, scaled by m/k.
 *
 * <p>Worker i holds Aᵢ = Sᵢ·[X | y], so that Aᵢ·[w, −1] is its residual and Aᵢ·[d, 0] is Sᵢ·X·d.
 */
record LeastSquares(Problem problem, Workers<EncodedShard> workers, int k) {
    static final int POWER_ROUNDS = 20;
    static final double POWER_MARGIN = 1.1;

    /**
     * One round's view of a point.
     *
     * @param round each responder's own gradient, with a further value at the end
     */
    record Sample(double[] weights, Round<double[]> round, double objective, double[] gradient) {
        Descent.Step leadingTo(double[] next, double steepness) {
            return new Descent.Step(new Point(next, 0), round.responders(), objective, steepness);
        }
    }

    /** Gives worker i the rows of Aᵢ that come from a block. */
    static Rows.Pass<Matrix[]> encoder(Problem problem, Encoding.Plan plan) {
        return block -> plan.forRows(block).apply(problem.featuresAndLabels(block));
    }

    Sample at(double[] weights) {
        double[] extended = extend(weights, -1);
        Round<double[]> round = normalRound(extended);
        double[] sum = scaledSum(round);
        double[] gradient = Arrays.copyOf(sum, weights.length);
        Vectors.addTo(gradient, problem.terms().l2(), weights);
        return new Sample(weights, round, Vectors.dot(extended, sum) / 2 + problem.penalty(weights), gradient);
    }

    /**
     * The change in the gradient between two samples, or null if no worker is in both. Others are left out, since their
     * difference would be one between workers and not between points.
     */
    double[] gradientChange(Sample before, Sample after) {
        BitSet both = before.round.responders();
        both.and(after.round.responders());
        if (both.isEmpty()) {
            return null;
        }
        double scale = (double) workers.count() / both.cardinality();
        double[] change = Vectors.scaled(problem.terms().l2(), Vectors.plus(after.weights, -1, before.weights));
        both.stream().forEach(worker -> {
            double[] own = Vectors.plus(
                    after.round.answers().get(worker),
                    -1,
                    before.round.answers().get(worker));
            Vectors.addTo(change, scale, own);
        });
        return change;
    }

    /** dᵀ·H·d, from a round of its own. */
    double curvatureAlong(double[] direction) {
        double[] extended = extend(direction, 0);
        Round<Double> round = workers.first(k, worker -> {
            double[] image = worker.data().times(extended, worker::stopIfCancelled);
            return Vectors.dot(image, image);
        });
        double sum = round.answers().values().stream().reduce(0.0, Double::sum);
        return scale() * sum + problem.terms().l2() * Vectors.dot(direction, direction);
    }

    /**
     * An L such that L·D exceeds the Hessian that any k workers can show. Power iteration finds it for all m, and k of
     * them can hold all of that curvature, which their sum then scales by m/k.
     */
    double curvatureBound(Scaling scaling, long seed) {
        Random random = new Random(seed);
        double[] vector = Arrays.stream(scaling.diagonal())
                .map(entry -> random.nextGaussian() / Math.sqrt(entry))
                .toArray();
        double largest = Double.MIN_NORMAL;
        for (int round = 0; round < POWER_ROUNDS; round++) {
            vector = Vectors.scaled(1 / scaling.norm(vector), vector);
            double[] product = scaledSum(normalRound(extend(vector, 0)));
            double[] image = scaling.divide(Arrays.copyOf(product, vector.length));
            double growth = scaling.norm(image);
            largest = Math.max(largest, growth);
            vector = growth > 0 ? image : vector;
        }
        double leastEntry = Arrays.stream(scaling.diagonal()).min().orElseThrow();
        return POWER_MARGIN * scale() * largest + problem.terms().l2() / leastEntry;
    }

    /** m/k. */
    double scale() {
        return (double) workers.count() / k;
    }

    private Round<double[]> normalRound(double[] extended) {
        return workers.first(k, worker -> worker.data().normalTimes(extended, worker::stopIfCancelled));
    }

    private double[] scaledSum(Round<double[]> round) {
        double[] sum = new double[problem.features() + 1];
        round.answers().values().forEach(answer -> Vectors.addTo(sum, scale(), answer));
        return sum;
    }

    static double[] extend(double[] vector, double last) {
        double[] extended = Arrays.copyOf(vector, vector.length + 1);
        extended[vector.length] = last;
        return extended;
    }
}
