package io.mxbridge.coding.runner;

import io.mxbridge.coding.internal.Limits;
import io.mxbridge.coding.runner.TimedRound.Clocked;
import io.mxbridge.internal.Internal;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;

/**
 * Workers that each hold their own data, and answer rounds of tasks. One thread at a time may use it.
 *
 * <pre>{@code
 * try (Workers<double[]> workers = Workers.onThreads(blocks, RoundPolicy.defaults())) {
 *     Round<Double> round = workers.first(6, worker -> Arrays.stream(worker.data()).sum());
 * }
 * }</pre>
 *
 * @param <D> the data that one worker holds
 */
public final class Workers<D> implements AutoCloseable {
    private final Backend<D> backend;
    private final RoundPolicy policy;
    private long rounds;
    private boolean closed;

    private Workers(Backend<D> backend, RoundPolicy policy) {
        this.backend = backend;
        this.policy = Objects.requireNonNull(policy, "policy");
    }

    /** One worker for each element of {@code data}, on threads of this process. There can be up to 1024. */
    public static <D> Workers<D> onThreads(List<D> data, RoundPolicy policy) {
        Limits.checkWorkers(data.size());
        return on(new ThreadBackend<>(data), policy);
    }

    /** Workers on any back end, which they close when they are closed. */
    @Internal
    public static <D> Workers<D> on(Backend<D> backend, RoundPolicy policy) {
        return new Workers<>(backend, policy);
    }

    /** How many workers there are. */
    public int count() {
        return backend.count();
    }

    /**
     * Sends a task to every worker, takes answers until there are enough, and cancels the rest. A task that throws is
     * tried three times.
     *
     * @param enough tests the set of workers that have answered, on the calling thread
     * @throws DeadlineException if there are too few answers by the deadline
     * @throws IllegalStateException if so many tasks keep failing that there can never be enough
     */
    public <R> Round<R> until(Predicate<BitSet> enough, Task<D, R> task) {
        return open(policy, rounds++, enough, task).await();
    }

    /** A round that ends with the first {@code k} answers. */
    public <R> Round<R> first(int k, Task<D, R> task) {
        Limits.checkFirst(k, count());
        return until(arrived -> arrived.cardinality() >= k, task);
    }

    /**
     * Asks every worker, for setting up. Injected delays do not apply, the deadline is at least ten minutes, and it does
     * not count as a round.
     *
     * @return the answers, in the workers' order
     */
    @Internal
    public <R> List<R> survey(Task<D, R> task) {
        Round<R> round = open(policy.forSetUp(), rounds, this::isEveryone, task).await();
        return round.answers().values().stream().toList();
    }

    /**
     * A round that times every worker, with no relaunch. Once a quarter have answered, it gives the rest three times as
     * long as those took, and a margin, so that a dead worker does not hold it up.
     *
     * @param patience the seconds for which it waits in any case
     */
    @Internal
    public <R> TimedRound time(Task<D, R> task, double patience, double margin) {
        long number = rounds++;
        Task<D, Clocked<Clocked<R>>> clocked =
                TimedRound.clocked(new DelayedTask<>(TimedRound.clocked(task), policy.delays(), number, 0));
        OpenRound<D, Clocked<Clocked<R>>> open = open(policy.bare(), number, this::isEveryone, clocked);
        Round<Clocked<Clocked<R>>> round = open.await(() -> open.arrivals().values().stream()
                .sorted()
                .skip((count() - 1) / 4)
                .findFirst()
                .map(quartile -> (long) Math.max(patience * 1e9, 3 * quartile + margin * 1e9))
                .orElse(Long.MAX_VALUE));
        Map<Integer, TimedRound.Timing> timings = new HashMap<>();
        open.arrivals().forEach((worker, nanos) -> {
            Clocked<Clocked<R>> whole = round.answers().get(worker);
            double transit = Math.max(0, nanos / 1e9 - whole.seconds());
            timings.put(
                    worker,
                    new TimedRound.Timing(
                            transit, whole.seconds(), whole.answer().seconds()));
        });
        return new TimedRound(timings, round.waited().toNanos() / 1e9);
    }

    /** Releases the workers and their data. */
    @Override
    public void close() {
        if (!closed) {
            closed = true;
            backend.close();
        }
    }

    private boolean isEveryone(BitSet arrived) {
        return arrived.cardinality() == count();
    }

    private <R> OpenRound<D, R> open(RoundPolicy rules, long round, Predicate<BitSet> enough, Task<D, R> task) {
        if (closed) {
            throw new IllegalStateException("these workers are closed");
        }
        return new OpenRound<>(backend, rules, round, enough, task);
    }
}
