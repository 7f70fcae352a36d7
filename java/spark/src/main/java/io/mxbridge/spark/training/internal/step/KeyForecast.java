package io.mxbridge.spark.training.internal.step;

import io.mxbridge.spark.training.internal.data.Batches;
import io.mxbridge.spark.training.internal.data.Part;
import io.mxbridge.spark.training.internal.model.Differentiator;
import io.mxbridge.spark.training.internal.model.KeySpace;
import io.mxbridge.spark.training.internal.model.SortedKeys;
import java.io.Serializable;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.nd4j.shade.guava.primitives.Longs;

/**
 * The keys that coming steps will touch, which tell the driver what rows to send.
 *
 * <p>It holds an array of keys for each part of each of the next few steps, and drops a step's once that is taken. So
 * it costs the keys of {@link #HORIZON} batches, and a sort of one batch's keys at each step.
 *
 * <p>Workers report the keys ahead, with their gradients, so that no step needs a second round. An exact code hears
 * about every part in every step. Under an inexact one, a part that goes unheard for longer than the horizon sits out
 * the step in which it returns.
 */
final class KeyForecast {
    private static final int HORIZON = 4;

    private final Map<Long, long[][]> keysByStep = new HashMap<>();
    private final long[] firstUnknown;
    private final boolean sparse;
    private final KeySpace space;

    KeyForecast(int parts, boolean sparse, KeySpace space) {
        this.firstUnknown = new long[parts];
        this.sparse = sparse;
        this.space = space;
    }

    record Entry(long step, int part, long[] keys) implements Serializable {}

    /** Asks each part for its keys in the steps from {@code from[part]} up to {@code until}. */
    record Request(long[] from, long until) implements Serializable {
        <E> List<Entry> answer(Batches batches, Part<E> part, Differentiator<E, ?> differentiator) {
            return LongStream.range(from[part.index()], until)
                    .mapToObj(step -> new Entry(step, part.index(), differentiator.keys(batches.select(step, part))))
                    .toList();
        }
    }

    /** Asks for what is missing between a step and the horizon. */
    Request request(long first, long totalSteps) {
        long[] from =
                Arrays.stream(firstUnknown).map(step -> Math.max(step, first)).toArray();
        return new Request(from, sparse ? Math.min(first + HORIZON, totalSteps) : first);
    }

    void add(List<Entry> entries) {
        for (Entry entry : entries) {
            keysByStep.computeIfAbsent(entry.step(), step -> new long[firstUnknown.length][])[entry.part()] =
                    entry.keys();
            firstUnknown[entry.part()] = Math.max(firstUnknown[entry.part()], entry.step() + 1);
        }
    }

    /** The parts whose keys in a step are known. */
    BitSet known(long step) {
        BitSet known = new BitSet();
        IntStream.range(0, firstUnknown.length)
                .filter(part -> !sparse || step < firstUnknown[part])
                .forEach(known::set);
        return known;
    }

    /** The distinct keys of some known parts, in ascending order. */
    long[] keys(long step, BitSet parts) {
        if (!sparse) {
            return new long[] {0};
        }
        return space.union(listed(step, parts));
    }

    /** How often the known parts listed each of a step's {@link #keys}. */
    int[] occurrences(long step, long[] keys) {
        int[] occurrences = new int[keys.length];
        for (int position : SortedKeys.positions(keys, listed(step, known(step)))) {
            occurrences[position]++;
        }
        return occurrences;
    }

    void forget(long step) {
        keysByStep.remove(step);
    }

    private long[] listed(long step, BitSet parts) {
        return Longs.concat(
                parts.stream().mapToObj(part -> keysByStep.get(step)[part]).toArray(long[][]::new));
    }
}
