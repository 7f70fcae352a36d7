package io.mxbridge.internal;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;

/**
 * Splits a loop between its caller and a few daemon threads.
 *
 * <p>A step is several loops of about 100 µs each, and waking a parked thread takes about as long, which rules out the
 * JDK's pools. These threads stay awake between the loops of one call, and the caller never waits for one that has not
 * turned up. After the call they park, since the next thing to run may want every core, as PyTorch does.
 */
public final class Parallel {
    private static final int MOST_THREADS = 1024;
    private static final long SPIN_NANOS = 20_000;
    /** Long enough to bridge the serial parts of a call. */
    private static final long YIELD_NANOS = 1_000_000;

    private static final List<Thread> HELPERS = new CopyOnWriteArrayList<>();
    /** Whether this thread is in a piece of a loop that has been split. */
    private static final ThreadLocal<Boolean> IN_LOOP = ThreadLocal.withInitial(() -> false);

    private static final AtomicInteger CALLS = new AtomicInteger();

    private static volatile int threads = Math.max(
            1,
            Math.min(
                    MOST_THREADS,
                    Integer.getInteger("mxbridge.threads", Runtime.getRuntime().availableProcessors())));
    private static volatile Loop latest;

    private Parallel() {}

    /** A loop's body. Its result must not depend on how the range is cut, nor on the order of the pieces. */
    @FunctionalInterface
    public interface Body {
        /** Handles the indices in {@code [from, to)}. */
        void run(long from, long to);
    }

    /** How many threads a loop may use, its caller included. */
    public static int threads() {
        return threads;
    }

    /** Sets how many threads a loop may use, its caller included. */
    public static void setThreads(int count) {
        threads = (int) Ranges.closed("threads", count, 1, MOST_THREADS);
    }

    /**
     * Runs {@code body} over {@code [0, count)} in pieces of {@code grain}. Under four pieces stay on this thread, and
     * so does a loop within one that has been split.
     */
    public static void forEach(long count, long grain, Body body) {
        int helpers = (int) Math.min(threads, count / grain / 2) - 1;
        if (helpers <= 0 || IN_LOOP.get()) {
            for (long from = 0; from < count; from += grain) {
                body.run(from, Math.min(count, from + grain));
            }
            return;
        }
        Loop loop = new Loop(count, grain, helpers, body);
        latest = loop;
        wake(helpers);
        loop.work(0);
        loop.await();
    }

    /** Runs a call that has several loops. */
    public static void keepAwake(Runnable call) {
        CALLS.incrementAndGet();
        try {
            call.run();
        } finally {
            CALLS.decrementAndGet();
        }
    }

    private static void wake(int helpers) {
        if (HELPERS.size() < helpers) {
            start(helpers);
        }
        for (int rank = 0; rank < helpers; rank++) {
            LockSupport.unpark(HELPERS.get(rank));
        }
    }

    private static synchronized void start(int helpers) {
        while (HELPERS.size() < helpers) {
            int rank = HELPERS.size();
            Thread helper = new Thread(() -> help(rank), "mxbridge-" + (rank + 1));
            helper.setDaemon(true);
            helper.start();
            HELPERS.add(helper);
        }
    }

    private static void help(int rank) {
        Loop seen = null;
        long idleSince = System.nanoTime();
        while (true) {
            Loop loop = latest;
            if (loop != seen && rank < loop.helpers) {
                seen = loop;
                loop.work(rank + 1);
                idleSince = System.nanoTime();
            } else if (System.nanoTime() - idleSince < SPIN_NANOS) {
                Thread.onSpinWait();
            } else if (CALLS.get() > 0 && System.nanoTime() - idleSince < YIELD_NANOS) {
                Thread.yield();
            } else {
                Thread.interrupted(); // a pending interrupt would turn parking into spinning
                LockSupport.park();
            }
        }
    }

    /**
     * Each thread starts on its own share of the pieces, and then helps with the others'. So successive loops over the
     * same data mostly find it in the cache of the core that wrote it.
     */
    private static final class Loop {
        /** Keeps each share's counter on a cache line of its own. */
        private static final int SPACING = 16;

        private final long count;
        private final long grain;
        private final int helpers;
        private final AtomicLongArray claimed;
        private final AtomicLong finished = new AtomicLong();
        private volatile Body body;
        private volatile Throwable failure;

        Loop(long count, long grain, int helpers, Body body) {
            this.count = count;
            this.grain = grain;
            this.helpers = helpers;
            this.body = body;
            claimed = new AtomicLongArray((helpers + 2) * SPACING);
        }

        void work(int ownShare) {
            IN_LOOP.set(true);
            long done = 0;
            for (int turn = 0; turn <= helpers; turn++) {
                int share = (ownShare + turn) % (helpers + 1);
                long end = Math.min(count, start(share + 1));
                for (long from; (from = start(share) + claimed.getAndAdd((share + 1) * SPACING, grain)) < end; ) {
                    done += run(from, Math.min(end, from + grain));
                }
            }
            IN_LOOP.set(false);
            finished.addAndGet(done);
        }

        private long start(int share) {
            return (count + grain - 1) / grain * share / (helpers + 1) * grain;
        }

        private long run(long from, long to) {
            try {
                body.run(from, to);
            } catch (RuntimeException | Error thrown) {
                failure = thrown;
            }
            return to - from;
        }

        /** Never gives up early: the pieces work on memory that the caller is free to release once this returns. */
        void await() {
            for (int spins = 0; finished.get() < count; spins++) {
                if (spins < 2_000) {
                    Thread.onSpinWait();
                } else {
                    Thread.yield();
                }
            }
            body = null; // `latest` must not keep a table from the garbage collector
            if (failure instanceof Error error) {
                throw error;
            }
            if (failure instanceof RuntimeException exception) {
                throw exception;
            }
        }
    }
}
