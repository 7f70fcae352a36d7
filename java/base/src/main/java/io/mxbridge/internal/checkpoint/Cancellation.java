package io.mxbridge.internal.checkpoint;

import java.io.InterruptedIOException;
import java.util.concurrent.TimeUnit;

/**
 * Lets a long load or save be given up: by an interrupt, or by a host whose signal handlers run only when it is called.
 *
 * <p>The host is polled on the thread that does the work. Moving the work to another would deadlock a save from a
 * listener, which runs under the network's lock.
 */
public final class Cancellation implements AutoCloseable {
    private static final ThreadLocal<Cancellation> CURRENT = new ThreadLocal<>();

    private final Cancellation outer = CURRENT.get();
    private final Runnable poll;
    private final long pollNanos;
    private long polled = System.nanoTime();
    private RuntimeException thrown;

    private Cancellation(Runnable poll, long millis) {
        this.poll = poll;
        pollNanos = TimeUnit.MILLISECONDS.toNanos(millis);
    }

    /** Until the result is closed, this thread's loads and saves run {@code poll} that often, and throw what it does. */
    public static Cancellation by(Runnable poll, long millis) {
        CURRENT.set(new Cancellation(poll, millis));
        return CURRENT.get();
    }

    /** Throws if the work should stop. From then on it always does, so code that wraps exceptions can ask again. */
    public static void check() throws InterruptedIOException {
        if (Thread.currentThread().isInterrupted()) {
            throw new InterruptedIOException("the thread was interrupted");
        }
        Cancellation current = CURRENT.get();
        if (current != null) {
            current.pollIfDue();
        }
    }

    @Override
    public void close() {
        CURRENT.set(outer);
    }

    private void pollIfDue() {
        if (thrown == null && System.nanoTime() - polled >= pollNanos) {
            try {
                poll.run();
            } catch (RuntimeException e) {
                thrown = e;
            }
            polled = System.nanoTime();
        }
        if (thrown != null) {
            throw thrown;
        }
    }
}
