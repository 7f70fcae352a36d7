package io.mxbridge.coding.gossip;

import io.mxbridge.coding.internal.Limits;
import io.mxbridge.coding.internal.Vectors;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Which workers exchange their models. Immutable.
 *
 * <p>Neighbours i and j weigh each other by {@code 1/(1 + max(degree i, degree j))}, and a worker keeps the rest for itself.
 * These are the Metropolis weights, under which the mean of the models never changes.
 */
public final class GossipGraph {
    private final int[][] neighbours;

    private GossipGraph(int[][] neighbours) {
        this.neighbours = neighbours;
    }

    /**
     * A graph with these links, each a pair of workers in either order. A repeated link, or a worker's to itself, adds
     * nothing.
     *
     * @throws IllegalArgumentException if some worker cannot be reached, since the models would never agree
     */
    public static GossipGraph of(int workers, int[]... links) {
        Limits.checkWorkers(workers);
        BitSet[] linked = new BitSet[workers];
        Arrays.setAll(linked, worker -> new BitSet());
        for (int[] link : links) {
            if (link.length != 2 || Arrays.stream(link).anyMatch(worker -> worker < 0 || worker >= workers)) {
                throw new IllegalArgumentException("a link of the graph must be two workers in [0, %d], got %s"
                        .formatted(workers - 1, Arrays.toString(link)));
            }
            if (link[0] != link[1]) {
                linked[link[0]].set(link[1]);
                linked[link[1]].set(link[0]);
            }
        }
        GossipGraph graph = new GossipGraph(
                Arrays.stream(linked).map(own -> own.stream().toArray()).toArray(int[][]::new));
        BitSet apart = graph.unreachable();
        if (!apart.isEmpty()) {
            throw new IllegalArgumentException(
                    "the graph is disconnected: no path leads from worker 0 to workers " + apart + ", so add a link");
        }
        return graph;
    }

    /** Each worker is linked to the next, and the last to the first. */
    public static GossipGraph ring(int workers) {
        Limits.checkWorkers(workers);
        return of(
                workers,
                IntStream.range(0, workers)
                        .mapToObj(worker -> new int[] {worker, (worker + 1) % workers})
                        .toArray(int[][]::new));
    }

    /** How many workers there are. */
    public int workers() {
        return neighbours.length;
    }

    /** One worker's weighted mean of its own model and its neighbours'. */
    double[] mix(int worker, double[][] models) {
        double[] mixed = new double[models[worker].length];
        double own = 1;
        for (int other : neighbours[worker]) {
            double weight = 1.0 / (1 + Math.max(neighbours[worker].length, neighbours[other].length));
            Vectors.addTo(mixed, weight, models[other]);
            own -= weight;
        }
        Vectors.addTo(mixed, own, models[worker]);
        return mixed;
    }

    private BitSet unreachable() {
        BitSet unseen = new BitSet();
        unseen.set(1, workers());
        Deque<Integer> frontier = new ArrayDeque<>(List.of(0));
        while (!frontier.isEmpty()) {
            for (int other : neighbours[frontier.remove()]) {
                if (unseen.get(other)) {
                    unseen.clear(other);
                    frontier.add(other);
                }
            }
        }
        return unseen;
    }
}
