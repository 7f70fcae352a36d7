package io.mxbridge.coding.planner;

import io.mxbridge.coding.internal.Limits;
import io.mxbridge.coding.internal.Loads;
import io.mxbridge.coding.planner.internal.CodeRecipe;
import io.mxbridge.coding.planner.internal.Recipes;
import io.mxbridge.coding.planner.internal.Relaunch;
import io.mxbridge.coding.planner.internal.RelaunchSearch;
import io.mxbridge.coding.planner.internal.Replay;
import io.mxbridge.coding.planner.internal.Replay.Outcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.math3.stat.descriptive.rank.Median;

/**
 * Finds the exact code and the relaunch with the least mean step time, by playing rounds of delays against each.
 *
 * <pre>{@code
 * StragglerPlan plan = Planner.of(delays, 6.0).maxCost(40).plan();
 * TrainingPlan training = TrainingPlan.builder(plan.code(), 4096).policy(plan.policy()).build();
 * }</pre>
 *
 * <p>A worker that holds a share of the data takes {@code delay + share × work / speed}.
 */
public final class Planner {
    private static final int MAX_DELAYS = 1 << 22;

    /** Beyond this, sums over all rounds could overflow. */
    private static final double MAX_SECONDS = 1e100;

    /** Timing a relaunch takes some fifty replays, so of the redundant codes only the most promising get one. */
    private static final int RELAUNCHED_CODES = 4;

    private final double[][] delays;
    private final double work;
    private double[][] speeds;
    private int[] edges;
    private double maxCost = Double.POSITIVE_INFINITY;
    private int spareSlots;

    private record Played(CodeRecipe recipe, CodeRecipe.Shape shape, Outcome plain) {
        Candidate with(Outcome outcome) {
            return new Candidate(recipe, outcome.relaunch(), outcome.seconds(), outcome.cost());
        }
    }

    private Planner(double[][] delays, double work) {
        this.delays = delays;
        this.work = work;
        speeds = new double[1][workers()];
        Arrays.fill(speeds[0], 1);
    }

    /**
     * Starts with equal workers, flat codes, no cap on the cost and no spare slots.
     *
     * @param delays seconds, as rounds by workers, measured or drawn from any model. At most 4,194,304 in all
     * @param work the seconds that one worker of speed 1 needs for a whole step
     */
    public static Planner of(double[][] delays, double work) {
        if (delays.length == 0) {
            throw new IllegalArgumentException("delays must cover at least one round, got none");
        }
        Limits.checkWorkers(delays[0].length);
        if ((long) delays.length * delays[0].length > MAX_DELAYS) {
            throw new IllegalArgumentException(
                    "delays must have at most %d values, got %d rounds of %d workers: sample the rounds"
                            .formatted(MAX_DELAYS, delays.length, delays[0].length));
        }
        double[][] copy = rectangle("delays", delays, delays[0].length);
        for (int round = 0; round < copy.length; round++) {
            for (int worker = 0; worker < copy[round].length; worker++) {
                if (!isSeconds(copy[round][worker])) {
                    throw new IllegalArgumentException(
                            "delays must be finite and 0 or more seconds, got %s for worker %d in round %d"
                                            .formatted(copy[round][worker], worker, round)
                                    + (copy[round][worker] > 0 ? ": give a dead worker the deadline" : ""));
                }
            }
        }
        if (!isSeconds(work)) {
            throw new IllegalArgumentException("work must be finite and 0 or more seconds, got " + work);
        }
        return new Planner(copy, work);
    }

    /**
     * Sets the workers' speeds, and adds codes with loads to match.
     *
     * @param rounds one row of a speed for each worker, or a row for each round. Loads follow a worker's median
     */
    public Planner speeds(double[]... rounds) {
        if (rounds.length != 1 && rounds.length != delays.length) {
            throw new IllegalArgumentException("speeds must have one row, or one for each of the %d rounds, got %d"
                    .formatted(delays.length, rounds.length));
        }
        double[][] copy = rectangle("speeds", rounds, workers());
        Arrays.stream(copy).forEach(Loads::checkSpeeds);
        double slowest =
                Arrays.stream(copy).flatMapToDouble(Arrays::stream).min().orElseThrow();
        if (!isSeconds(work / slowest)) {
            throw new IllegalArgumentException("speeds must finish the work in finite time, got " + slowest);
        }
        speeds = copy;
        return this;
    }

    /** Gives each worker's edge node, numbered from 0, and adds hierarchical codes with all their tolerances. */
    public Planner edges(int... ofWorkers) {
        Loads.checkEdges(ofWorkers, workers());
        edges = ofWorkers.clone();
        return this;
    }

    /** Caps the mean seconds for which a step's tasks run, summed over all workers and copies. */
    public Planner maxCost(double seconds) {
        if (!(seconds >= 0)) {
            throw new IllegalArgumentException("max_cost must be 0 or more seconds, got " + seconds);
        }
        maxCost = seconds;
        return this;
    }

    /** Allows this many second copies in an average round beside the first ones. With none, a relaunch must cancel. */
    public Planner spareSlots(int slots) {
        if (slots < 0) {
            throw new IllegalArgumentException("spare_slots must be 0 or more, got " + slots);
        }
        spareSlots = slots;
        return this;
    }

    /**
     * Plays every candidate, and chooses the quickest within the cap. The same inputs give the same plan.
     *
     * @throws IllegalArgumentException if none is within the cap. The message names the cheapest
     */
    public StragglerPlan plan() {
        List<Candidate> candidates = candidates();
        Candidate chosen = candidates.stream()
                .filter(candidate -> candidate.cost() <= maxCost)
                .findFirst()
                .orElseThrow(() -> tooDear(candidates));
        String among = "It is the quickest of %d candidates over %d rounds".formatted(candidates.size(), delays.length);
        String cap = Double.isFinite(maxCost) ? " that costs at most " + Candidate.figure(maxCost) : "";
        return new StragglerPlan(chosen, candidates, among + cap + ".", Duration.ZERO);
    }

    /** From the quickest on, and from the simplest on among equals. */
    List<Candidate> candidates() {
        Replay replay = new Replay(delays, speeds, work);
        RelaunchSearch search = new RelaunchSearch(replay, maxCost, spareSlots);
        List<Played> codes = new ArrayList<>();
        List<Candidate> candidates = new ArrayList<>();
        for (CodeRecipe recipe : Recipes.all(medianSpeeds(), edges)) {
            CodeRecipe.Shape shape = recipe.shape();
            Played code = new Played(recipe, shape, replay.play(shape, Relaunch.NEVER));
            codes.add(code);
            candidates.add(code.with(code.plain));
        }
        worthRelaunching(codes, search)
                .forEach(code ->
                        search.improve(code.shape, code.plain).forEach(outcome -> candidates.add(code.with(outcome))));
        candidates.sort(Comparator.comparingDouble(Candidate::seconds));
        return candidates;
    }

    private Stream<Played> worthRelaunching(List<Played> codes, RelaunchSearch search) {
        double toBeat = codes.stream()
                .filter(code -> code.plain.cost() <= maxCost)
                .mapToDouble(code -> code.plain.seconds())
                .min()
                .orElse(Double.POSITIVE_INFINITY);
        Stream<Played> promising = codes.stream()
                .filter(code -> code.recipe.copies() > 1 && search.replay().floor(code.shape) < toBeat)
                .map(code -> Map.entry(code, search.bound(code.shape)))
                .filter(bound ->
                        bound.getValue().cost() <= maxCost && bound.getValue().seconds() < toBeat)
                .sorted(Comparator.comparingDouble(bound -> bound.getValue().seconds()))
                .limit(RELAUNCHED_CODES)
                .map(Map.Entry::getKey);
        return Stream.concat(codes.stream().filter(code -> code.recipe.copies() == 1), promising);
    }

    private IllegalArgumentException tooDear(List<Candidate> candidates) {
        Candidate cheapest = candidates.stream()
                .min(Comparator.comparingDouble(Candidate::cost))
                .orElseThrow();
        return new IllegalArgumentException("no candidate meets max_cost=%s: the cheapest is %s, which costs %s"
                .formatted(maxCost, cheapest, cheapest.cost()));
    }

    private double[] medianSpeeds() {
        return IntStream.range(0, workers())
                .mapToDouble(worker -> new Median()
                        .evaluate(Arrays.stream(speeds)
                                .mapToDouble(round -> round[worker])
                                .toArray()))
                .toArray();
    }

    private int workers() {
        return delays[0].length;
    }

    private static boolean isSeconds(double value) {
        return value >= 0 && value <= MAX_SECONDS;
    }

    private static double[][] rectangle(String name, double[][] rows, int workers) {
        for (double[] row : rows) {
            if (row.length != workers) {
                throw new IllegalArgumentException(
                        name + " must have a value for each of the " + workers + " workers, got " + row.length);
            }
        }
        return Arrays.stream(rows).map(double[]::clone).toArray(double[][]::new);
    }
}
