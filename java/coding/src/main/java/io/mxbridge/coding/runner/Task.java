package io.mxbridge.coding.runner;

import java.io.Serializable;

/**
 * What every worker does in one round.
 *
 * <p>A task must have no side effects. It may run twice, be abandoned half way, or still be running during the next
 * round, so it must change neither the worker's data nor what it captures, and its caller must not either.
 *
 * @param <D> the data that a worker holds
 * @param <R> the answer, which must be serializable to cross processes
 */
@FunctionalInterface
public interface Task<D, R> extends Serializable {
    /** Computes one worker's answer. */
    R run(Worker<D> worker) throws Exception;
}
