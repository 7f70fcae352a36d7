package io.mxbridge.coding.planner.internal;

import java.util.Arrays;
import java.util.List;
import org.apache.commons.math3.util.KthSelector;

/**
 * Whose answers a code needs, as a tree: so many of a node's children, down to single workers. It tells when a step ends
 * in linear time, where building the code and decoding after each arrival would take seconds. For one thread at a time.
 */
public final class Quorum {
    private static final KthSelector SELECTOR = new KthSelector();

    private final int worker;
    private final int needed;
    private final Quorum[] children;
    private final double[] ends;

    private Quorum(int worker, int needed, List<Quorum> children) {
        this.worker = worker;
        this.needed = needed;
        this.children = children.toArray(Quorum[]::new);
        this.ends = new double[children.size()];
    }

    static List<Quorum> ofEach(int[] workers) {
        return Arrays.stream(workers)
                .mapToObj(worker -> new Quorum(worker, 0, List.of()))
                .toList();
    }

    static Quorum allBut(int stragglers, List<Quorum> children) {
        return children.size() == 1 ? children.get(0) : new Quorum(-1, children.size() - stragglers, children);
    }

    static Quorum anyOf(List<Quorum> children) {
        return allBut(children.size() - 1, children);
    }

    /** When there are enough answers, if each worker's comes at this time. */
    public double end(double[] arrivals) {
        if (worker >= 0) {
            return arrivals[worker];
        }
        for (int i = 0; i < children.length; i++) {
            Quorum child = children[i];
            ends[i] = child.worker >= 0 ? arrivals[child.worker] : child.end(arrivals);
        }
        if (needed > 1 && needed < ends.length) {
            return SELECTOR.select(ends, null, needed - 1);
        }
        double extreme = ends[0];
        for (double end : ends) {
            extreme = needed == 1 ? Math.min(extreme, end) : Math.max(extreme, end);
        }
        return extreme;
    }
}
