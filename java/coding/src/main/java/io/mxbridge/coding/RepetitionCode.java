package io.mxbridge.coding;

import java.util.Arrays;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Workers fall into groups that each send the plain sum of the same parts, and the decoder takes one of each group. It
 * takes them in the groups' order, so a sum has the same bits whoever stands for a group.
 */
final class RepetitionCode extends MatrixCode {
    private static final long serialVersionUID = 2L;

    private final int[] groupOf;
    private final int groups;
    private final long loadedGroups;
    private final int quorum;

    /**
     * @param loads how many parts each group holds. One that holds none is never waited for
     * @param quorum how many arrivals let the decoder go ahead with some groups missing
     */
    RepetitionCode(int[] groupOf, int[] loads, int quorum) {
        super(groupOf.length, Arrays.stream(loads).sum(), worker -> block(groupOf[worker], loads));
        this.groupOf = groupOf.clone();
        this.groups = loads.length;
        this.loadedGroups = Arrays.stream(loads).filter(load -> load > 0).count();
        this.quorum = quorum;
    }

    RepetitionCode(int[] groupOf, int groups, int partsPerGroup, int quorum) {
        this(groupOf, IntStream.range(0, groups).map(group -> partsPerGroup).toArray(), quorum);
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
        int[] present = Arrays.stream(delegates)
                .filter(worker -> worker >= 0 && row(worker).size() > 0)
                .toArray();
        return present.length == loadedGroups || arrived.length >= quorum
                ? Optional.of(Weights.uniform(present, 1))
                : Optional.empty();
    }

    private static Weights block(int group, int[] loads) {
        int first = Arrays.stream(loads, 0, group).sum();
        return Weights.uniform(IntStream.range(first, first + loads[group]).toArray(), 1);
    }
}
