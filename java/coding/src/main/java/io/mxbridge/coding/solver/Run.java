package io.mxbridge.coding.solver;

import io.mxbridge.coding.internal.Vectors;
import io.mxbridge.coding.solver.internal.Point;
import io.mxbridge.coding.solver.internal.Rows;
import io.mxbridge.table.DivergenceException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;

/**
 * Drives a descent: stops it, keeps its history, and notices if it diverges.
 *
 * <p>The true objective takes a pass that waits for all of the data. Points are therefore saved up and evaluated
 * together, most often once at the end, with the clock stopped.
 */
final class Run {
    private static final int MAX_SAVED_POINTS = 1024;
    private static final int MAX_SAVED_VALUES = 1 << 22;

    /** Growth of the objective that ends a run at once. An optimizer may overshoot by much less, and recover. */
    private static final double BLOW_UP = 1e12;

    /** Growth that a run may not end with. Too few responders can leave a stable run somewhat above its start. */
    private static final double MAX_FINAL_GROWTH = 10;

    private static final double TOLERANCE_SLACK = 100;

    /** How many turns to answer each worker should have had before a run gives up on hearing from it. */
    private static final int PATIENCE = 10;

    private final Problem problem;
    private final Rows data;
    private final double tolerance;
    private final double startingObjective;
    private final double startingSteepness;

    private final List<Saved> saved = new ArrayList<>();
    private final List<Solution.Iteration> history = new ArrayList<>();
    private Point point;
    private double[][] models = {};
    private Evaluation latest;

    /** The workers heard, and the answers taken, since the gradient was last above the tolerance. */
    private final BitSet calmWorkers = new BitSet();

    private long calmAnswers;

    private record Saved(Descent.Step step, Duration elapsed) {}

    Run(Problem problem, Rows data, double tolerance) {
        this.problem = problem;
        this.data = data;
        this.tolerance = tolerance;
        point = problem.start();
        latest = Evaluation.of(List.of(point), problem, data);
        startingObjective = latest.objectives()[0];
        startingSteepness = Vectors.norm(latest.lossGradient());
        if (!Double.isFinite(startingObjective + startingSteepness)) {
            throw new IllegalArgumentException("the data is too large to square in float64: scale it down first");
        }
    }

    /** Whether there is anything to gain, which there is not for constant labels, say, or a large L1 penalty. */
    boolean isOptimal() {
        return optimality() == 0;
    }

    /** Iterates until the gradient is small, or for {@code maxIterations}. Setting up the descent is on the clock. */
    void descend(Supplier<Descent> start, int workers, int maxIterations) {
        long origin = System.nanoTime();
        Descent descent = start.get();
        int capacity = Math.max(1, Math.min(MAX_SAVED_POINTS, MAX_SAVED_VALUES / problem.features()));
        boolean settled = false;
        for (int iteration = 1; iteration <= maxIterations && !settled; iteration++) {
            if (saved.size() == capacity) {
                long paused = System.nanoTime();
                evaluateSaved();
                origin += System.nanoTime() - paused;
            }
            Descent.Step step = descent.step();
            checkGrowth(step.objective(), BLOW_UP, iteration - 1);
            saved.add(new Saved(step, Duration.ofNanos(System.nanoTime() - origin)));
            settled = settles(step, workers);
        }
        models = descent.models();
    }

    Solution solution() {
        if (!saved.isEmpty()) {
            evaluateSaved();
            checkGrowth(latest.objectives()[latest.objectives().length - 1], MAX_FINAL_GROWTH, history.size());
        }
        return new Solution(
                point.weights(),
                models,
                problem.originalIntercept(point),
                problem.terms().scale() * startingObjective,
                optimality(),
                optimality() <= TOLERANCE_SLACK * tolerance,
                history);
    }

    /** A small gradient from k workers says little of the rest, so it must last until they are heard or given up. */
    private boolean settles(Descent.Step step, int workers) {
        if (step.steepness() < tolerance * startingSteepness) {
            calmWorkers.or(step.responders());
            calmAnswers += step.responders().cardinality();
        } else {
            calmWorkers.clear();
            calmAnswers = 0;
        }
        return calmWorkers.cardinality() == workers || calmAnswers >= (long) PATIENCE * workers;
    }

    private void evaluateSaved() {
        List<Point> points = saved.stream().map(entry -> entry.step.point()).toList();
        latest = Evaluation.of(points, problem, data);
        point = points.get(points.size() - 1);
        for (int i = 0; i < saved.size(); i++) {
            history.add(new Solution.Iteration(
                    problem.terms().scale() * latest.objectives()[i],
                    saved.get(i).elapsed,
                    saved.get(i).step.responders().stream().boxed().toList()));
        }
        saved.clear();
    }

    private double optimality() {
        return startingSteepness == 0
                ? 0
                : problem.steepness(point.weights(), latest.lossGradient()) / startingSteepness;
    }

    private void checkGrowth(double objective, double allowed, int iterations) {
        if (!(objective <= allowed * startingObjective)) {
            double scale = problem.terms().scale();
            throw new DivergenceException(String.format(
                    Locale.ROOT,
                    "the run diverged: its objective went from %.3g to %.3g by iteration %d. Lower the optimizer's "
                            + "learning rate, standardize the features, wait for more workers, or raise the penalty",
                    scale * startingObjective,
                    scale * objective,
                    iterations));
        }
    }
}
