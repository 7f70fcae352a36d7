package io.mxbridge.coding.planner.internal;

import io.mxbridge.coding.GradientCode;
import io.mxbridge.coding.GradientCodes;
import io.mxbridge.coding.internal.Loads;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/**
 * An exact code that has not been built: enough to time it, to name it, and to build the same one again.
 *
 * @param edges each worker's edge, or null for a flat code. With equal loads, worker w is on edge {@code w % count}
 * @param speeds null for equal loads
 */
public record CodeRecipe(
        Scheme scheme, int workers, int stragglers, int edgeStragglers, int[] edges, double[] speeds, int parts) {
    private static final long SEED = 0;

    /** Their names are those of Python's schemes, and are stored in checkpoints. */
    public enum Scheme {
        WAIT_ALL,
        FRACTIONAL,
        CYCLIC,
        HIERARCHICAL;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** @param shares how much of the data each worker holds */
    public record Shape(double[] shares, Quorum quorum) {}

    public static CodeRecipe flat(Scheme scheme, int workers, int stragglers, double[] speeds, int parts) {
        return new CodeRecipe(scheme, workers, stragglers, 0, null, speeds, parts);
    }

    /** How many workers hold each part. */
    public int copies() {
        return (stragglers + 1) * (edgeStragglers + 1);
    }

    public GradientCode build() {
        if (speeds != null) {
            return switch (scheme) {
                case WAIT_ALL, FRACTIONAL -> GradientCodes.fractional(speeds, stragglers, parts);
                case CYCLIC -> GradientCodes.cyclic(speeds, stragglers, parts, SEED);
                case HIERARCHICAL -> GradientCodes.hierarchical(speeds, edges, edgeStragglers, stragglers, parts, SEED);
            };
        }
        return switch (scheme) {
            case WAIT_ALL, FRACTIONAL -> GradientCodes.fractional(workers, stragglers);
            case CYCLIC -> GradientCodes.cyclic(workers, stragglers, SEED);
            case HIERARCHICAL -> {
                int count = Loads.members(edges).length;
                yield GradientCodes.hierarchical(level(count, edgeStragglers), level(workers / count, stragglers));
            }
        };
    }

    public Shape shape() {
        double[] shares = new double[workers];
        int[] everyone = IntStream.range(0, workers).toArray();
        if (speeds != null) {
            return new Shape(
                    shares,
                    switch (scheme) {
                        case WAIT_ALL, FRACTIONAL -> dealToGroups(shares);
                        case CYCLIC -> dealTo(everyone, parts, shares);
                        case HIERARCHICAL -> dealToEdges(shares);
                    });
        }
        Arrays.fill(shares, (double) copies() / workers);
        return new Shape(
                shares,
                switch (scheme) {
                    case WAIT_ALL, CYCLIC -> Quorum.allBut(stragglers, Quorum.ofEach(everyone));
                    case FRACTIONAL -> level(Quorum.ofEach(everyone), stragglers);
                    case HIERARCHICAL ->
                        level(
                                Arrays.stream(Loads.members(edges))
                                        .map(edge -> level(Quorum.ofEach(edge), stragglers))
                                        .toList(),
                                edgeStragglers);
                });
    }

    @Override
    public String toString() {
        return scheme
                + (scheme == Scheme.WAIT_ALL ? "" : ", s = " + stragglers)
                + (scheme == Scheme.HIERARCHICAL ? ", edge s = " + edgeStragglers : "")
                + (speeds == null ? "" : ", loads by speed");
    }

    /** Fractional where it fits, and otherwise cyclic. */
    private static GradientCode level(int count, int stragglers) {
        return count % (stragglers + 1) == 0
                ? GradientCodes.fractional(count, stragglers)
                : GradientCodes.cyclic(count, stragglers, SEED);
    }

    private static Quorum level(List<Quorum> members, int stragglers) {
        int size = stragglers + 1;
        if (members.size() % size != 0) {
            return Quorum.allBut(stragglers, members);
        }
        return Quorum.allBut(
                0,
                IntStream.range(0, members.size() / size)
                        .mapToObj(group -> Quorum.anyOf(members.subList(group * size, (group + 1) * size)))
                        .toList());
    }

    private Quorum dealTo(int[] members, int held, double[] shares) {
        int[] loads = Loads.deal(Loads.of(speeds, members), held, stragglers + 1);
        for (int member = 0; member < members.length; member++) {
            shares[members[member]] = (double) loads[member] / parts;
        }
        return Quorum.allBut(
                stragglers,
                Quorum.ofEach(Arrays.stream(members)
                        .filter(worker -> shares[worker] > 0)
                        .toArray()));
    }

    private Quorum dealToGroups(double[] shares) {
        int[][] groups = Loads.members(Loads.groupsBySpeed(speeds, stragglers + 1));
        int[] loads = Loads.deal(Loads.totals(speeds, groups), parts, 1);
        List<Quorum> loaded = new ArrayList<>();
        for (int group = 0; group < groups.length; group++) {
            for (int worker : groups[group]) {
                shares[worker] = (double) loads[group] / parts;
            }
            if (loads[group] > 0) {
                loaded.add(Quorum.anyOf(Quorum.ofEach(groups[group])));
            }
        }
        return Quorum.allBut(0, loaded);
    }

    private Quorum dealToEdges(double[] shares) {
        int[][] members = Loads.members(edges);
        int[] loads = Loads.deal(Loads.totals(speeds, members), parts, edgeStragglers + 1);
        return Quorum.allBut(
                edgeStragglers,
                IntStream.range(0, members.length)
                        .filter(edge -> loads[edge] > 0)
                        .mapToObj(edge -> dealTo(members[edge], loads[edge], shares))
                        .toList());
    }
}
