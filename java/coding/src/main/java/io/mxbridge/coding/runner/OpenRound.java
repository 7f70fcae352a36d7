package io.mxbridge.coding.runner;

import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * A round in progress. Back ends only add to its queue, since Spark calls them from its scheduler's loop; every decision
 * is made on the caller's thread. The queue dies with the round, so a late answer cannot reach the next one.
 */
final class OpenRound<D, R> {
    private static final int MAX_FAILURES = 3;

    private final Backend<D> backend;
    private final RoundPolicy policy;
    private final long number;
    private final Predicate<BitSet> enough;
    private final Task<D, R> task;

    private final BlockingQueue<Runnable> events = new LinkedBlockingQueue<>();
    private final List<Copies> launches = new ArrayList<>();
    private final SortedMap<Integer, R> answers = new TreeMap<>();
    private final BitSet arrived = new BitSet();
    private final BitSet hopeful = new BitSet();
    private final int[] failures;
    private final long[] arrivalNanos;
    private Throwable lastFailure;
    private int relaunches;
    private boolean done;
    private long start;

    OpenRound(Backend<D> backend, RoundPolicy policy, long number, Predicate<BitSet> enough, Task<D, R> task) {
        this.backend = backend;
        this.policy = policy;
        this.number = number;
        this.enough = enough;
        this.task = task;
        this.failures = new int[backend.count()];
        this.arrivalNanos = new long[backend.count()];
        hopeful.or(everyone());
    }

    Round<R> await() {
        return await(() -> Long.MAX_VALUE);
    }

    /** @param patience gives the nanoseconds from the start at which the round ends with the answers that it has, or the largest long to go on */
    Round<R> await(LongSupplier patience) {
        long deadline = policy.deadline().toNanos();
        long relaunch = policy.relaunchAfter().map(Duration::toNanos).orElse(Long.MAX_VALUE);
        start = System.nanoTime();
        try {
            launch(pending(), 0);
            while (!done) {
                long next = Math.min(deadline, relaunch);
                long limit = patience.getAsLong();
                long left = Math.min(next, limit) - (System.nanoTime() - start);
                Runnable event = events.poll(left, TimeUnit.NANOSECONDS);
                if (event != null) {
                    event.run();
                } else if (limit < Long.MAX_VALUE) {
                    done = true;
                } else if (relaunch < deadline) {
                    relaunch = Long.MAX_VALUE;
                    if (policy.cancelsOnRelaunch()) {
                        cancel(pending());
                    }
                    launch(pending(), 1);
                } else {
                    throw overdue();
                }
            }
            return new Round<>(answers, Duration.ofNanos(System.nanoTime() - start), relaunches);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new CancellationException("interrupted while waiting for workers " + pending());
        } finally {
            launches.forEach(copies -> copies.launched.cancel(everyone()));
        }
    }

    /** When each answer so far came, in nanoseconds from the start, by worker. */
    Map<Integer, Long> arrivals() {
        return arrived.stream().boxed().collect(Collectors.toMap(worker -> worker, worker -> arrivalNanos[worker]));
    }

    private void launch(BitSet workers, int attempt) {
        Task<D, R> delayed = new DelayedTask<>(task, policy.delays(), number, attempt);
        Copies copies = new Copies(workers);
        copies.launched = backend.launch(workers, attempt > 0, delayed, copies);
        launches.add(copies);
        relaunches += attempt > 0 ? workers.cardinality() : 0;
    }

    private void cancel(BitSet workers) {
        launches.forEach(copies -> copies.cancel(workers));
    }

    private void accept(int worker, R answer, long time) {
        if (arrived.get(worker)) {
            return;
        }
        arrived.set(worker);
        arrivalNanos[worker] = time - start;
        hopeful.set(worker);
        answers.put(worker, answer);
        done = enough.test((BitSet) arrived.clone());
        if (!done && pending().isEmpty()) {
            throw hopeless();
        }
        if (!done) {
            cancel(only(worker));
        }
    }

    private void retry(int worker, Throwable cause) {
        if (arrived.get(worker)) {
            return;
        }
        lastFailure = cause;
        if (++failures[worker] < MAX_FAILURES) {
            launch(only(worker), failures[worker]);
            return;
        }
        hopeful.clear(worker);
        if (!enough.test((BitSet) hopeful.clone())) {
            throw hopeless();
        }
    }

    private BitSet pending() {
        BitSet pending = (BitSet) hopeful.clone();
        pending.andNot(arrived);
        return pending;
    }

    private BitSet everyone() {
        BitSet all = new BitSet();
        all.set(0, backend.count());
        return all;
    }

    private static BitSet only(int worker) {
        BitSet one = new BitSet();
        one.set(worker);
        return one;
    }

    private IllegalStateException hopeless() {
        BitSet lost = (BitSet) hopeful.clone();
        lost.flip(0, backend.count());
        if (lost.isEmpty()) {
            return new IllegalStateException("all " + backend.count() + " workers answered, and that was not enough");
        }
        return new IllegalStateException(
                "the task failed %d times on workers %s, and the others are not enough: %s"
                        .formatted(MAX_FAILURES, lost, lastFailure),
                lastFailure);
    }

    private DeadlineException overdue() {
        double seconds = policy.deadline().toMillis() / 1e3;
        String message = "only %d of %d workers answered within the deadline of %s s, and workers %s did not: "
                        .formatted(arrived.cardinality(), backend.count(), seconds, pending())
                + "raise the deadline, or allow for more stragglers";
        return new DeadlineException(
                lastFailure == null ? message : message + " (a task also failed: " + lastFailure + ")", lastFailure);
    }

    /** One copy of each of some workers' tasks. A copy that was cancelled has not failed, however it ends. */
    private final class Copies implements Backend.Listener<R> {
        private final BitSet running;
        private Backend.Launched launched;

        Copies(BitSet workers) {
            running = (BitSet) workers.clone();
        }

        @Override
        public void answered(int worker, R answer) {
            long time = System.nanoTime();
            events.add(() -> {
                running.clear(worker);
                accept(worker, answer, time);
            });
        }

        @Override
        public void failed(int worker, Throwable cause) {
            events.add(() -> {
                if (running.get(worker)) {
                    running.clear(worker);
                    retry(worker, cause);
                }
            });
        }

        void cancel(BitSet workers) {
            if (running.intersects(workers)) {
                running.andNot(workers);
                launched.cancel(workers);
            }
        }
    }
}
