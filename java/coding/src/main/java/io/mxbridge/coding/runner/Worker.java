package io.mxbridge.coding.runner;

import io.mxbridge.internal.Internal;
import java.util.concurrent.CancellationException;

/**
 * One worker, as a running task sees it.
 *
 * @param <D> the data that it holds
 */
public interface Worker<D> {
    /** Its number, from 0. */
    int index();

    /** Its resident data. */
    D data();

    /** How many times the back end has itself restarted or copied this task, as Spark does when it speculates. */
    @Internal
    default int restarts() {
        return 0;
    }

    /** Whether this answer is no longer wanted: the round has ended, or another copy of the task has taken its place. */
    boolean isCancelled();

    /** Ends the task if its answer is no longer wanted. Nothing interrupts a task, so a long one calls this often. */
    default void stopIfCancelled() {
        if (isCancelled()) {
            throw new CancellationException();
        }
    }
}
