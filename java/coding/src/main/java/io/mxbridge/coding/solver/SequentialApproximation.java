package io.mxbridge.coding.solver;

import io.mxbridge.coding.internal.Vectors;
import io.mxbridge.coding.runner.Round;
import io.mxbridge.coding.runner.Workers;
import io.mxbridge.coding.solver.internal.LevelCode;
import io.mxbridge.coding.solver.internal.Spectrum;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * Proximal gradient on ever better approximations of {@code X = UΣVᵀ} (Zhu et al. 2017).
 *
 * <p>The workers hold Vᵀ under a {@link LevelCode}, so the first ℓ answers give the leading rows of {@code Vᵀw}. Early
 * stages wait for few workers and step on a low rank. The last has the full rank, and so ends at the optimum.
 */
final class SequentialApproximation implements Descent {
    private static final int STAGE_ITERATIONS = 10;

    private final Problem problem;
    private final Spectrum spectrum;
    private final LevelCode code;
    private final Workers<double[][]> workers;
    private final int[] stageIterations;
    private final ProximalGradient descent;
    private int level = 1;
    private int taken;

    /**
     * What the user asked for. Either may be null for the default.
     *
     * @param levels how many singular directions each further answer adds
     * @param stageIterations for each level but the last, or one number for all
     */
    record Schedule(int[] levels, int[] stageIterations) {
        void check(int k) {
            if (levels != null && (levels.length != k || Arrays.stream(levels).anyMatch(rows -> rows < 0))) {
                throw new IllegalArgumentException(
                        "levels must be %d counts of 0 or more, one for each answer up to k, got %s"
                                .formatted(k, Arrays.toString(levels)));
            }
            if (stageIterations != null
                    && ((stageIterations.length != 1 && stageIterations.length != k - 1)
                            || Arrays.stream(stageIterations).anyMatch(count -> count < 0))) {
                throw new IllegalArgumentException(
                        "stage_iter must be one count of 0 or more, or one for each of the %d levels before the last, got %s"
                                .formatted(k - 1, Arrays.toString(stageIterations)));
            }
        }

        /** By default the rank grows as the square of the level, which gives a worker about twice its uncoded rows. */
        int[] levelsFor(int features, int k) {
            if (levels == null) {
                return IntStream.rangeClosed(1, k)
                        .map(level -> rank(features, level, k) - rank(features, level - 1, k))
                        .toArray();
            }
            if (Arrays.stream(levels).asLongStream().sum() != features) {
                throw new IllegalArgumentException(
                        "levels must add up to the " + features + " features, got " + Arrays.toString(levels));
            }
            return levels;
        }

        /** By default, at least half of the iterations are left for the full rank. */
        int[] iterationsFor(int[] sizes, int maxIterations) {
            int usual = Math.min(STAGE_ITERATIONS, maxIterations / (2 * sizes.length));
            return IntStream.range(0, sizes.length - 1)
                    .map(stage -> stageIterations != null
                            ? stageIterations[stage % stageIterations.length]
                            : sizes[stage] == 0 ? 0 : usual)
                    .toArray();
        }

        private static int rank(int features, int level, int k) {
            return (int) Math.ceil((double) features * level * level / k / k);
        }
    }

    SequentialApproximation(
            Problem problem, Spectrum spectrum, LevelCode code, Workers<double[][]> workers, int[] stageIterations) {
        this.problem = problem;
        this.spectrum = spectrum;
        this.code = code;
        this.workers = workers;
        this.stageIterations = stageIterations;
        double curvature = spectrum.squares()[0] + problem.terms().l2();
        descent = new ProximalGradient(
                problem, this::at, Scaling.none(problem), curvature, (now, before) -> isLastStage());
    }

    @Override
    public Step step() {
        while (!isLastStage() && (taken == stageIterations[level - 1] || code.rank(level) == 0)) {
            level++;
            taken = 0;
        }
        taken++;
        Step step = descent.step();
        // The optimum of a low rank is no reason to stop.
        return isLastStage()
                ? step
                : new Step(step.point(), step.responders(), step.objective(), Double.POSITIVE_INFINITY);
    }

    private boolean isLastStage() {
        return level > stageIterations.length;
    }

    /** Xᵀy is cut to the same rank. In full, it would push along directions in which nothing pushes back. */
    private LeastSquares.Sample at(double[] weights) {
        Round<double[]> round = workers.first(
                level,
                worker -> Arrays.stream(worker.data())
                        .mapToDouble(row -> Vectors.dot(row, weights))
                        .toArray());
        double[] coordinates = code.decode(round.answers(), level);
        double[] gradient = Vectors.scaled(problem.terms().l2(), weights);
        double loss = spectrum.labelSquares() / 2;
        for (int i = 0; i < coordinates.length; i++) {
            double fitted = spectrum.squares()[i] * coordinates[i];
            Vectors.addTo(gradient, fitted - spectrum.targets()[i], spectrum.directions()[i]);
            loss += coordinates[i] * (fitted / 2 - spectrum.targets()[i]);
        }
        return new LeastSquares.Sample(weights, round, loss + problem.penalty(weights), gradient);
    }
}
