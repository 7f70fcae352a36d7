package io.mxbridge.coding.runner;

import io.mxbridge.internal.Internal;
import java.io.Serializable;
import java.util.Map;

/**
 * Where the time of a round went, in seconds.
 *
 * @param timings of the workers that answered
 * @param waited the whole round
 */
@Internal
public record TimedRound(Map<Integer, Timing> timings, double waited) {
    /**
     * One worker's time.
     *
     * @param transit for its task to be sent and started, and its answer to come back
     * @param onWorker all the rest, which includes an injected delay
     * @param computing the part of that which the task itself took
     */
    @Internal
    public record Timing(double transit, double onWorker, double computing) {}

    /** An answer, which travels as it would untimed, and the seconds that it took. */
    record Clocked<R>(R answer, double seconds) implements Serializable {}

    static <D, R> Task<D, Clocked<R>> clocked(Task<D, R> task) {
        return worker -> {
            long start = System.nanoTime();
            R answer = task.run(worker);
            return new Clocked<>(answer, (System.nanoTime() - start) / 1e9);
        };
    }
}
