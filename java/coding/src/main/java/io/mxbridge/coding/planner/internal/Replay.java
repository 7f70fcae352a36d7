package io.mxbridge.coding.planner.internal;

import java.util.Arrays;
import java.util.Random;

/**
 * Plays rounds of delays against a code. Each round is played whole, so workers that are late together stay so.
 *
 * <p>A worker takes {@code delay + share × work / speed}. A relaunched copy takes the delay of another worker in another
 * round. Those are drawn once, so all candidates meet the same luck.
 */
public final class Replay {
    private final double[][] delays;
    private final double[][] copyDelays;

    /** The seconds that each worker would need for a whole step. Rounds with the same speeds share a row. */
    private final double[][] paces;

    private final double[][] copyPaces;
    private final double leastDelay;
    private final double[] leastPaces;

    /**
     * The means over all rounds.
     *
     * @param cost the seconds for which tasks ran, summed over all copies
     * @param relaunches how many tasks were started again
     */
    public record Outcome(Relaunch relaunch, double seconds, double cost, double relaunches) {}

    /** @param speeds one row for all rounds, or one for each */
    public Replay(double[][] delays, double[][] speeds, double work) {
        this.delays = delays;
        int workers = delays[0].length;
        double[][] given = Arrays.stream(speeds)
                .map(round -> Arrays.stream(round).map(speed -> work / speed).toArray())
                .toArray(double[][]::new);
        paces = new double[delays.length][];
        Arrays.setAll(paces, round -> given[round % given.length]);
        copyDelays = new double[delays.length][workers];
        copyPaces = new double[delays.length][workers];
        leastPaces = given[0].clone();
        Random random = new Random(0);
        for (int round = 0; round < delays.length; round++) {
            for (int worker = 0; worker < workers; worker++) {
                int donor = other(round, delays.length, random);
                copyPaces[round][worker] = paces[donor][worker];
                copyDelays[round][worker] = delays[donor][other(worker, workers, random)];
                leastPaces[worker] = Math.min(leastPaces[worker], paces[round][worker]);
            }
        }
        leastDelay = Arrays.stream(delays).flatMapToDouble(Arrays::stream).min().orElseThrow();
    }

    public Outcome play(CodeRecipe.Shape code, Relaunch relaunch) {
        double[] arrivals = new double[code.shares().length];
        double seconds = 0;
        double cost = 0;
        double overtime = 0;
        long relaunches = 0;
        for (int round = 0; round < delays.length; round++) {
            firstCopies(code.shares(), round, arrivals);
            if (relaunch.happens()) {
                secondCopies(code.shares(), round, relaunch, arrivals);
            }
            double end = code.quorum().end(arrivals);
            seconds += end;
            cost += sumUpTo(arrivals, end);
            if (end > relaunch.after()) {
                relaunches += countAbove(arrivals, relaunch.after());
                overtime += relaunch.cancels() ? 0 : sumUpTo(arrivals, end) - sumUpTo(arrivals, relaunch.after());
            }
        }
        int rounds = delays.length;
        return new Outcome(relaunch, seconds / rounds, (cost + overtime) / rounds, (double) relaunches / rounds);
    }

    /** The time of a step in which every worker is at its best, which no relaunch can undercut. */
    public double floor(CodeRecipe.Shape code) {
        double[] arrivals = new double[leastPaces.length];
        Arrays.setAll(arrivals, worker -> leastDelay + code.shares()[worker] * leastPaces[worker]);
        return code.quorum().end(arrivals);
    }

    /** How long every first copy takes, in ascending order. */
    double[] durations(CodeRecipe.Shape code) {
        int workers = code.shares().length;
        double[] all = new double[delays.length * workers];
        double[] first = new double[workers];
        for (int round = 0; round < delays.length; round++) {
            firstCopies(code.shares(), round, first);
            System.arraycopy(first, 0, all, round * workers, workers);
        }
        Arrays.sort(all);
        return all;
    }

    private void firstCopies(double[] shares, int round, double[] into) {
        double[] delay = delays[round];
        double[] pace = paces[round];
        for (int worker = 0; worker < shares.length; worker++) {
            into[worker] = delay[worker] + shares[worker] * pace[worker];
        }
    }

    private void secondCopies(double[] shares, int round, Relaunch relaunch, double[] arrivals) {
        double[] delay = copyDelays[round];
        double[] pace = copyPaces[round];
        for (int worker = 0; worker < shares.length; worker++) {
            if (arrivals[worker] > relaunch.after()) {
                double second = relaunch.after() + delay[worker] + shares[worker] * pace[worker];
                arrivals[worker] = relaunch.cancels() ? second : Math.min(second, arrivals[worker]);
            }
        }
    }

    private static double sumUpTo(double[] times, double limit) {
        double sum = 0;
        for (double time : times) {
            sum += Math.min(time, limit);
        }
        return sum;
    }

    private static int countAbove(double[] times, double limit) {
        int count = 0;
        for (double time : times) {
            count += time > limit ? 1 : 0;
        }
        return count;
    }

    private static int other(int own, int count, Random random) {
        return count == 1 ? own : (own + 1 + random.nextInt(count - 1)) % count;
    }
}
