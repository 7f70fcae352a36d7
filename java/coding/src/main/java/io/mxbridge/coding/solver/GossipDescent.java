package io.mxbridge.coding.solver;

import io.mxbridge.coding.GradientCode;
import io.mxbridge.coding.GradientCodes;
import io.mxbridge.coding.Weights;
import io.mxbridge.coding.gossip.Gossip;
import io.mxbridge.coding.gossip.GossipGraph;
import io.mxbridge.coding.internal.Matrix;
import io.mxbridge.coding.internal.Vectors;
import io.mxbridge.coding.runner.Round;
import io.mxbridge.coding.runner.Workers;
import io.mxbridge.coding.solver.internal.EncodedShard;
import io.mxbridge.coding.solver.internal.Point;
import io.mxbridge.coding.solver.internal.RowBlock;
import io.mxbridge.coding.solver.internal.Rows;
import java.util.Arrays;
import java.util.Collections;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * Ridge by {@link Gossip}. Row r is in part {@code r % workers}, and each part has an equal share of the penalty.
 *
 * <p>Worker i holds the rows of its parts k, times {@code √B[i,k]}. Its least-squares gradient is then the coded one.
 */
final class GossipDescent implements Descent {
    private final Problem problem;
    private final Gossip<EncodedShard> gossip;
    private final Gossip.Gradient<EncodedShard> gradient;
    private final int k;
    private final double rate;

    /** @param learningRate null to find one from the data */
    record Settings(GossipGraph graph, GradientCode code, Double learningRate) {
        private static final int COPIES = 2;

        /** Checks what the user gave, and takes the default for each null. */
        static Settings of(Encoding.Plan plan, int k, GossipGraph graph, Integer copies, Double learningRate) {
            int workers = plan.workers();
            int[] each = {copies != null ? copies : Math.min(COPIES, workers)};
            return new Settings(
                    graph != null ? graph : GossipGraph.ring(workers),
                    GradientCodes.stochastic(workers, workers - k, each, plan.seed()),
                    learningRate);
        }
    }

    GossipDescent(Problem problem, Workers<EncodedShard> workers, int k, Settings settings, long seed) {
        this.problem = problem;
        this.k = k;
        GradientCode code = settings.code;
        double[] penalties = IntStream.range(0, code.workers())
                .mapToObj(code::row)
                .mapToDouble(row ->
                        IntStream.range(0, row.size()).mapToDouble(row::real).sum())
                .map(weight -> weight * problem.terms().l2() / code.parts())
                .toArray();
        gossip = new Gossip<>(workers, settings.graph, problem.start().weights());
        gradient = (worker, model) -> {
            double[] product = worker.data().normalTimes(LeastSquares.extend(model, -1), worker::stopIfCancelled);
            return Vectors.plus(Arrays.copyOf(product, model.length), penalties[worker.index()], model);
        };
        rate = settings.learningRate != null
                ? settings.learningRate
                : 1 / sharpestCurvature(workers, penalties, problem.features(), seed);
    }

    static Rows.Pass<Matrix[]> encoder(Problem problem, GradientCode code) {
        return block -> {
            Matrix rows = problem.featuresAndLabels(block);
            long first = (long) block.turn() * RowBlock.SIZE;
            return IntStream.range(0, code.workers())
                    .mapToObj(worker -> share(rows, first, code.row(worker), code.parts()))
                    .toArray(Matrix[]::new);
        };
    }

    /** The models differ, so no round sees the objective. The penalty stands in for it, as a lower bound. */
    @Override
    public Step step() {
        double[][] before = gossip.models();
        Round<double[]> round = gossip.step(k, rate, gradient);
        double[][] after = gossip.models();
        double moved = IntStream.range(0, after.length)
                .mapToDouble(worker -> Vectors.norm(Vectors.plus(after[worker], -1, before[worker])))
                .sum();
        double[] mean = gossip.mean();
        return new Step(new Point(mean, 0), round.responders(), problem.penalty(mean), moved / rate);
    }

    @Override
    public double[][] models() {
        return gossip.models();
    }

    private static Matrix share(Matrix rows, long first, Weights code, int parts) {
        double[] scales = new double[parts];
        IntStream.range(0, code.size()).forEach(entry -> scales[code.index(entry)] = Math.sqrt(code.real(entry)));
        double[] values = IntStream.range(0, rows.rows())
                .filter(row -> scales[(int) ((first + row) % parts)] > 0)
                .mapToObj(row -> Vectors.scaled(scales[(int) ((first + row) % parts)], rows.row(row)))
                .flatMapToDouble(Arrays::stream)
                .toArray();
        return new Matrix(values.length / rows.columns(), rows.columns(), values);
    }

    /** A step of its inverse overshoots for no worker. Each finds its own by power iteration. */
    private static double sharpestCurvature(
            Workers<EncodedShard> workers, double[] penalties, int features, long seed) {
        return Collections.max(workers.survey(worker -> {
            Random random = new Random(seed);
            double[] vector = new double[features];
            Arrays.setAll(vector, feature -> random.nextGaussian());
            double growth = Vectors.norm(vector);
            for (int round = 0; round < LeastSquares.POWER_ROUNDS && growth > 0; round++) {
                double[] unit = LeastSquares.extend(Vectors.scaled(1 / growth, vector), 0);
                vector = Arrays.copyOf(worker.data().normalTimes(unit, worker::stopIfCancelled), features);
                growth = Vectors.norm(vector);
            }
            return LeastSquares.POWER_MARGIN * growth + penalties[worker.index()];
        }));
    }
}
