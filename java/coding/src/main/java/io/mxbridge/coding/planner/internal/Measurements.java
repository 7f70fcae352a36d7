package io.mxbridge.coding.planner.internal;

import io.mxbridge.coding.runner.TimedRound;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.apache.commons.math3.stat.StatUtils;

/**
 * Turns timed rounds, in which each worker did an equal share of a step, into the planner's delays, work and speeds.
 *
 * <p>The driver sends tasks and takes answers one after another, so even equal workers answer in a spread. A replay would
 * promise to save that time by waiting for the first only, but the next round queues behind the others. So the ordinary
 * transits of a round all count as its longest.
 */
public final class Measurements {
    /** Below this, a difference may be one turn of the system's scheduler. */
    public static final double JITTER = 0.02;

    /** A worker is late beyond this multiple of the lower quartile of its round, and the jitter. */
    private static final double LATE = 1.5;

    /** Speeds nearer than this factor to the median count as equal. */
    private static final double EQUAL_SPEED = 1.25;

    private static final int ROUNDS_FOR_SPEED = 4;

    /** A worker that was not waited for counts as this multiple of the wait. */
    private static final double UNHEARD = 2;

    /** One that never answered counts as so slow that it would need this multiple. */
    private static final double DEAD = 1e6;

    private final int workers;
    private final List<TimedRound> rounds = new ArrayList<>();

    public Measurements(int workers) {
        this.workers = workers;
    }

    public void add(TimedRound round) {
        rounds.add(round);
    }

    public int rounds() {
        return rounds.size();
    }

    public double longestWait() {
        return rounds.stream().mapToDouble(TimedRound::waited).max().orElse(0);
    }

    /** Whether a step this long must have waited for a worker that never answered. */
    public boolean needsTheDead(double seconds) {
        return seconds > Math.sqrt(DEAD) * longestWait();
    }

    /** The workers that answered in no round. */
    public List<Integer> dead() {
        return IntStream.range(0, workers)
                .filter(worker -> computing(worker).findAny().isEmpty())
                .boxed()
                .toList();
    }

    /** In how many rounds some worker was late. */
    public long lateRounds() {
        return rounds.stream()
                .map(this::totals)
                .filter(totals -> StatUtils.max(totals) > LATE * lowerQuartile(totals) + JITTER)
                .count();
    }

    /** The seconds that a typical worker would need for a whole step. */
    public double work() {
        double[] medians = IntStream.range(0, workers)
                .mapToDouble(worker -> median(computing(worker)))
                .filter(Double::isFinite)
                .toArray();
        return workers * Math.max(median(Arrays.stream(medians)), 1e-9);
    }

    /** To three digits, as they are shown and stored. */
    public double[] speeds() {
        double typical = work() / workers;
        return IntStream.range(0, workers)
                .mapToDouble(worker -> typical / pace(computing(worker).toArray(), typical))
                .map(speed -> new BigDecimal(speed).round(new MathContext(3)).doubleValue())
                .toArray();
    }

    /** A worker's own time to compute, if three quarters of its rounds agree that it is not the typical one. */
    private double pace(double[] own, double typical) {
        if (own.length == 0) {
            return DEAD * longestWait();
        }
        boolean differs = own.length >= ROUNDS_FOR_SPEED
                && (lowerQuartile(own) > typical * EQUAL_SPEED
                        || StatUtils.percentile(own, 75) < typical / EQUAL_SPEED);
        return differs ? Math.max(median(Arrays.stream(own)), 1e-9) : typical;
    }

    /** What each worker took in each round beyond its usual time to compute. */
    public double[][] delays() {
        double[] speeds = speeds();
        double typical = work() / workers;
        double[][] delays = rounds.stream().map(this::totals).toArray(double[][]::new);
        for (double[] round : delays) {
            Arrays.setAll(round, worker -> Math.max(0, round[worker] - typical / speeds[worker]));
        }
        return delays;
    }

    private double[] totals(TimedRound round) {
        double[] transits = round.timings().values().stream()
                .mapToDouble(TimedRound.Timing::transit)
                .toArray();
        double ordinary = 2 * median(Arrays.stream(transits)) + JITTER;
        double common = Arrays.stream(transits)
                .filter(transit -> transit <= ordinary)
                .max()
                .orElse(0);
        return IntStream.range(0, workers)
                .mapToObj(round.timings()::get)
                .mapToDouble(timing -> timing == null
                        ? UNHEARD * round.waited()
                        : Math.max(timing.transit(), common) + timing.onWorker())
                .toArray();
    }

    private DoubleStream computing(int worker) {
        return rounds.stream()
                .map(round -> round.timings().get(worker))
                .filter(Objects::nonNull)
                .mapToDouble(TimedRound.Timing::computing);
    }

    private static double lowerQuartile(double[] values) {
        return StatUtils.percentile(values, 25);
    }

    /** NaN if there are no values. */
    private static double median(DoubleStream values) {
        return StatUtils.percentile(values.toArray(), 50);
    }
}
