package io.mxbridge.coding.internal;

import java.util.Arrays;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.stream.IntStream;

/** How many parts each worker holds when their speeds differ. Codes are built from these, and the planner times them. */
public final class Loads {
    /** More parts are only worth their overhead if they shorten the slowest worker's time by more than this. */
    private static final double NEAR_ENOUGH = 1.02;

    private Loads() {}

    /**
     * Deals {@code copies} of each part, one at a time, to whoever would finish it first and lacks some part. Ties go to
     * the first worker.
     */
    public static int[] deal(double[] speeds, int parts, int copies) {
        int[] loads = new int[speeds.length];
        PriorityQueue<Integer> next = queue(speeds, loads);
        for (int left = parts * copies; left > 0; left--) {
            int worker = next.remove();
            if (++loads[worker] < parts) {
                next.add(worker);
            }
        }
        return loads;
    }

    /** The fewest parts that balance these speeds about as well as any number up to four a worker, or 32. */
    public static int partsFor(double[] speeds) {
        int[] loads = new int[speeds.length];
        PriorityQueue<Integer> next = queue(speeds, loads);
        double[] slowest = new double[Math.max(4 * speeds.length, 32)];
        for (int parts = 1; parts <= slowest.length; parts++) {
            int worker = next.remove();
            slowest[parts - 1] = ++loads[worker] / speeds[worker] / parts;
            next.add(worker);
        }
        double enough = NEAR_ENOUGH * Arrays.stream(slowest).min().orElseThrow();
        return IntStream.rangeClosed(1, slowest.length)
                .filter(parts -> slowest[parts - 1] <= enough)
                .findFirst()
                .orElseThrow();
    }

    /** Each worker's group, when runs of {@code size} are taken from the slowest to the fastest. */
    public static int[] groupsBySpeed(double[] speeds, int size) {
        int[] order = IntStream.range(0, speeds.length)
                .boxed()
                .sorted(Comparator.comparingDouble(worker -> speeds[worker]))
                .mapToInt(Integer::intValue)
                .toArray();
        int[] groupOf = new int[speeds.length];
        for (int rank = 0; rank < order.length; rank++) {
            groupOf[order[rank]] = rank / size;
        }
        return groupOf;
    }

    /** The workers of each group or edge, in ascending order. */
    public static int[][] members(int[] groupOf) {
        return IntStream.rangeClosed(0, Arrays.stream(groupOf).max().orElseThrow())
                .mapToObj(group -> IntStream.range(0, groupOf.length)
                        .filter(worker -> groupOf[worker] == group)
                        .toArray())
                .toArray(int[][]::new);
    }

    /** The speeds of some workers. */
    public static double[] of(double[] speeds, int[] workers) {
        return Vectors.gather(speeds, workers, 1);
    }

    /** Each group's summed speed. */
    public static double[] totals(double[] speeds, int[][] groups) {
        return Arrays.stream(groups)
                .mapToDouble(group -> Arrays.stream(of(speeds, group)).sum())
                .toArray();
    }

    public static void checkSpeeds(double[] speeds) {
        for (int worker = 0; worker < speeds.length; worker++) {
            if (!(speeds[worker] >= Double.MIN_NORMAL && Double.isFinite(speeds[worker]))) {
                throw new IllegalArgumentException(
                        "speeds must be finite and above 0, got " + speeds[worker] + " for worker " + worker);
            }
        }
    }

    /** Checks that each worker has an edge, and that the edges are numbered from 0 with none left out. */
    public static void checkEdges(int[] edges, int workers) {
        if (edges.length != workers) {
            throw new IllegalArgumentException(
                    "edges must give the edge of each of the " + workers + " workers, got " + edges.length);
        }
        long count = Arrays.stream(edges).distinct().count();
        if (Arrays.stream(edges).anyMatch(edge -> edge < 0 || edge >= count)) {
            throw new IllegalArgumentException(
                    "edges must be numbered from 0 with none left out, got " + Arrays.toString(edges));
        }
    }

    private static PriorityQueue<Integer> queue(double[] speeds, int[] loads) {
        PriorityQueue<Integer> queue =
                new PriorityQueue<>(Comparator.<Integer>comparingDouble(worker -> (loads[worker] + 1) / speeds[worker])
                        .thenComparingInt(worker -> worker));
        IntStream.range(0, speeds.length).forEach(queue::add);
        return queue;
    }
}
