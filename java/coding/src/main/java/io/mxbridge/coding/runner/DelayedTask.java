package io.mxbridge.coding.runner;

import java.util.concurrent.TimeUnit;

/** A task that first sleeps for its injected delay, waking often enough to notice that it is cancelled. */
record DelayedTask<D, R>(Task<D, R> task, Delays delays, long round, int attempt) implements Task<D, R> {
    private static final long NAP_NANOS = 2_000_000;

    @Override
    public R run(Worker<D> worker) throws Exception {
        long nanos = (long) (delays.seconds(round, worker.index(), attempt + worker.restarts()) * 1e9);
        long start = System.nanoTime();
        for (long left = nanos; left > 0; left = nanos - (System.nanoTime() - start)) {
            worker.stopIfCancelled();
            TimeUnit.NANOSECONDS.sleep(Math.min(left, NAP_NANOS));
        }
        worker.stopIfCancelled();
        return task.run(worker);
    }
}
