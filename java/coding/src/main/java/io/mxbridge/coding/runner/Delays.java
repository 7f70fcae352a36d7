package io.mxbridge.coding.runner;

import java.io.Serializable;
import java.util.Arrays;

/** Injected stragglers, for tests and benchmarks. It is consulted on the worker, just before each task. */
@FunctionalInterface
public interface Delays extends Serializable {
    /** The delay of a worker that never answers. */
    double DEAD = Double.POSITIVE_INFINITY;

    /**
     * How long a task sleeps before it starts.
     *
     * @param round counts from 0
     * @param attempt 0 at first, and more for a relaunch, a retry or a speculative copy
     */
    double seconds(long round, int worker, int attempt);

    /** Delays nobody. */
    static Delays none() {
        return (round, worker, attempt) -> 0;
    }

    /** Delays the same workers in every round, in the manner of {@link #schedule}. */
    static Delays of(double seconds, int... workers) {
        if (Arrays.stream(workers).anyMatch(worker -> worker < 0)) {
            throw new IllegalArgumentException("workers are numbered from 0, got " + Arrays.toString(workers));
        }
        double[] row = new double[Arrays.stream(workers).max().orElse(-1) + 1];
        for (int worker : workers) {
            row[worker] = seconds;
        }
        return schedule(new double[][] {row});
    }

    /**
     * Reads delays from a table of rounds by workers, and starts again after its last row. A worker beyond the end of a
     * row has none. A second attempt stands for another machine and is not delayed, unless the worker is {@link #DEAD}.
     */
    static Delays schedule(double[][] seconds) {
        double[][] table = Arrays.stream(seconds).map(double[]::clone).toArray(double[][]::new);
        if (table.length == 0) {
            throw new IllegalArgumentException("delays must cover at least one round, got none");
        }
        Arrays.stream(table).flatMapToDouble(Arrays::stream).forEach(delay -> {
            if (!(delay >= 0)) {
                throw new IllegalArgumentException("delays must be 0 or more seconds, got " + delay);
            }
        });
        return (round, worker, attempt) -> {
            double[] row = table[(int) (round % table.length)];
            double delay = worker < row.length ? row[worker] : 0;
            return attempt == 0 || delay == DEAD ? delay : 0;
        };
    }
}
