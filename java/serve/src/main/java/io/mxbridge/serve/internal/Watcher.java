package io.mxbridge.serve.internal;

import java.lang.System.Logger.Level;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Reloads an export when its files change. It polls, since a {@code WatchService} sees neither a network file system
 * nor a link that is turned to another folder.
 */
final class Watcher {
    private static final long POLL_MILLIS = 100;
    /** Stamps can miss a change, and a full disk can clear. So it also reloads after so many polls, or more if that fails. */
    private static final int FEWEST_IDLE_POLLS = 20;

    private static final int MOST_IDLE_POLLS = 6000;

    private final Supplier<List<FileStamp>> stamps;
    private final Callable<?> reload;
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(task -> {
        Thread thread = new Thread(task, "mxbridge-watch");
        thread.setDaemon(true);
        return thread;
    });
    private List<FileStamp> seen;
    private int patience = FEWEST_IDLE_POLLS;
    private int idlePolls;

    Watcher(Supplier<List<FileStamp>> stamps, Callable<?> reload) {
        this.stamps = stamps;
        this.reload = reload;
        timer.scheduleWithFixedDelay(this::poll, 0, POLL_MILLIS, TimeUnit.MILLISECONDS);
    }

    void stop() {
        timer.shutdown();
    }

    private void poll() {
        List<FileStamp> now = stamps.get();
        boolean changed = !now.equals(seen);
        if (!changed && ++idlePolls < patience) {
            return;
        }
        seen = now;
        idlePolls = 0;
        try {
            reload.call();
            patience = FEWEST_IDLE_POLLS;
        } catch (Exception | OutOfMemoryError e) {
            // A file that is still changing is probably being copied, which is no cause for alarm.
            if (!changed && !timer.isShutdown()) {
                System.getLogger("io.mxbridge.serve")
                        .log(Level.WARNING, "the export was not updated: " + e.getMessage());
            }
            patience = changed ? FEWEST_IDLE_POLLS : Math.min(MOST_IDLE_POLLS, 2 * patience);
        }
    }
}
