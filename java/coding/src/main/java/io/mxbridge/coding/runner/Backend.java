package io.mxbridge.coding.runner;

import io.mxbridge.internal.Internal;
import java.util.BitSet;

/**
 * Where workers' data lies and their tasks run. {@link Workers} decides what to launch and when to stop.
 *
 * @param <D> the data that one worker holds
 */
@Internal
public interface Backend<D> extends AutoCloseable {
    /** How many workers there are. */
    int count();

    /**
     * Starts a task on some workers, and returns at once.
     *
     * @param again whether these workers were slow or failed, so that another machine is the better place
     */
    <R> Launched launch(BitSet workers, boolean again, Task<D, R> task, Listener<R> listener);

    @Override
    void close();

    /** The tasks of one launch. */
    @FunctionalInterface
    interface Launched {
        /**
         * Stops those of these workers that are still running, and no others. They may then be reported as failed. It is
         * called for all workers when the round ends.
         */
        void cancel(BitSet workers);
    }

    /**
     * Hears how each launched task ends. Its methods may be called from any thread, and do not block.
     *
     * @param <R> one worker's answer
     */
    interface Listener<R> {
        /** The task returned. */
        void answered(int worker, R answer);

        /** The task threw, or could not be run. */
        void failed(int worker, Throwable cause);
    }
}
