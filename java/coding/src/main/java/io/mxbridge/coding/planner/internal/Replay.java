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
    private final double[][] speeds;
    private final double work;
    private final int[][] donorRounds;
    private final double[][] donorDelays;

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
        this.speeds = speeds;
        this.work = work;
        int workers = delays[0].length;
        donorRounds = new int[delays.length][workers];
        donorDelays = new double[delays.length][workers];
        Random random = new Random(0);
        for (int round = 0; round < delays.length; round++) {
            for (int worker = 0; worker < workers; worker++) {
                int donor = other(round, delays.length, random);
                donorRounds[round][worker] = donor;
                donorDelays[round][worker] = delays[donor][other(worker, workers, random)];
            }
        }
    }

    public Outcome play(CodeRecipe.Shape code, Relaunch relaunch) {
        double after = relaunch.after();
        double[] shares = code.shares();
        double[] first = new double[shares.length];
        double[] arrivals = new double[shares.length];
        double seconds = 0;
        double cost = 0;
        long relaunches = 0;
        for (int round = 0; round < delays.length; round++) {
            firstCopies(shares, round, first);
            for (int worker = 0; worker < shares.length; worker++) {
                double arrival = first[worker];
                if (arrival > after) {
                    double speed = speedsIn(donorRounds[round][worker])[worker];
                    double second = after + donorDelays[round][worker] + shares[worker] * work / speed;
                    arrival = relaunch.cancels() || second < arrival ? second : arrival;
                }
                arrivals[worker] = arrival;
            }
            double end = code.quorum().end(arrivals);
            seconds += end;
            for (double arrival : arrivals) {
                double stopped = Math.min(arrival, end);
                cost += stopped;
                if (stopped > after) {
                    relaunches++;
                    cost += relaunch.cancels() ? 0 : stopped - after;
                }
            }
        }
        return new Outcome(
                relaunch, seconds / delays.length, cost / delays.length, (double) relaunches / delays.length);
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
        double[] speed = speedsIn(round);
        for (int worker = 0; worker < shares.length; worker++) {
            into[worker] = delay[worker] + shares[worker] * work / speed[worker];
        }
    }

    private double[] speedsIn(int round) {
        return speeds[speeds.length == 1 ? 0 : round];
    }

    private static int other(int own, int count, Random random) {
        return count == 1 ? own : (own + 1 + random.nextInt(count - 1)) % count;
    }
}
