package io.mxbridge.coding;

import java.util.Arrays;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Workers fall into groups that each send the plain sum of the same parts, and the decoder takes one of each group. It
 * takes them in the groups' order, so a sum has the same bits whoever stands for a group.
 */
final class RepetitionCode extends MatrixCode {
    private static final long serialVersionUID = 1L;

    private final int[] groupOf;
    private final int groups;
    private final int quorum;

    /** @param quorum how many arrivals let the decoder go ahead with some groups missing */
    RepetitionCode(int[] groupOf, int groups, int partsPerGroup, int quorum) {
        super(groupOf.length, groups * partsPerGroup, worker -> block(groupOf[worker], partsPerGroup));
        this.groupOf = groupOf.clone();
        this.groups = groups;
        this.quorum = quorum;
    }

    /** Fractional repetition: each run of {@code copies} workers holds the same {@code copies} parts. */
    static RepetitionCode fractional(int workers, int copies, int quorum) {
        int[] groupOf =
                IntStream.range(0, workers).map(worker -> worker / copies).toArray();
        return new RepetitionCode(groupOf, workers / copies, copies, quorum);
    }

    @Override
    Optional<Weights> decode(int[] arrived) {
        int[] delegates = new int[groups];
        Arrays.fill(delegates, -1);
        for (int i = arrived.length - 1; i >= 0; i--) {
            delegates[groupOf[arrived[i]]] = arrived[i];
        }
        int[] present = Arrays.stream(delegates).filter(worker -> worker >= 0).toArray();
        return present.length == groups || arrived.length >= quorum
                ? Optional.of(Weights.uniform(present, 1))
                : Optional.empty();
    }

    private static Weights block(int group, int size) {
        return Weights.uniform(IntStream.range(group * size, (group + 1) * size).toArray(), 1);
    }
}
