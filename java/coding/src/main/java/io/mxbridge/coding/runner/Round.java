package io.mxbridge.coding.runner;

import java.time.Duration;
import java.util.BitSet;
import java.util.Collections;
import java.util.SortedMap;

/**
 * The answers that ended a round.
 *
 * @param <R> one worker's answer
 */
public final class Round<R> {
    private final SortedMap<Integer, R> answers;
    private final Duration waited;
    private final int relaunches;

    Round(SortedMap<Integer, R> answers, Duration waited, int relaunches) {
        this.answers = Collections.unmodifiableSortedMap(answers);
        this.waited = waited;
        this.relaunches = relaunches;
    }

    /** The answers by worker. They are in the workers' order, so a sum over them does not depend on who came first. */
    public SortedMap<Integer, R> answers() {
        return answers;
    }

    /** The workers that answered. */
    public BitSet responders() {
        BitSet responders = new BitSet();
        answers.keySet().forEach(responders::set);
        return responders;
    }

    /** The time from sending the task to the last answer that was needed. */
    public Duration waited() {
        return waited;
    }

    /** How many tasks were started again, because they were slow or had failed. */
    public int relaunches() {
        return relaunches;
    }
}
