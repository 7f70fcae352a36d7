package io.mxbridge.coding;

import io.mxbridge.coding.internal.Limits;
import io.mxbridge.coding.internal.Loads;
import java.util.Arrays;
import java.util.IntSummaryStatistics;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The schemes, for n workers of which s may straggle. An exact one recovers the whole gradient from any n − s, and
 * costs each worker s + 1 times the work. Impossible settings are refused with the nearest that work.
 */
public final class GradientCodes {
    private GradientCodes() {}

    /** How an {@linkplain #approximate approximate} code gives each part about d copies. */
    public enum Assignment {
        /** In groups of d workers that hold the same parts. */
        FRACTIONAL,
        /** Each worker holds each part with probability d/n. */
        BERNOULLI
    }

    /** How an {@linkplain #approximate approximate} code weights the r workers that answered. */
    public enum Decoder {
        /** With the smallest possible residual. */
        LEAST_SQUARES,
        /** All by {@code n/(r·d)}. */
        SCALED
    }

    /** No redundancy: each worker holds one part, and a step waits for all. */
    public static GradientCode waitAll(int workers) {
        return fractional(workers, 0);
    }

    /** No redundancy: a step rescales the first n − s answers, and never sees the stragglers' data. */
    public static GradientCode dropSlowest(int workers, int stragglers) {
        check(workers, stragglers);
        return new RescalingCode(workers, worker -> Weights.uniform(new int[] {worker}, 1), workers - stragglers);
    }

    /**
     * Fractional repetition (Tandon et al. 2016), the usual choice: groups of s + 1 workers send the same sum. It is
     * exact, gives the same bits whoever straggles, and needs s + 1 to divide n.
     */
    public static GradientCode fractional(int workers, int stragglers) {
        checkGroups(workers, stragglers);
        return RepetitionCode.fractional(workers, stragglers + 1, workers);
    }

    /**
     * Fractional repetition over unequal workers. Those of like speed form a group, and each group holds parts in
     * proportion to its speed. With s = 0, this only balances the loads.
     *
     * @param speeds one for each worker, in any unit
     * @param parts how finely the data is cut, as {@link #partsFor} suggests
     */
    public static GradientCode fractional(double[] speeds, int stragglers, int parts) {
        checkGroups(speeds.length, stragglers);
        checkLoads(speeds, parts);
        int[] groupOf = Loads.groupsBySpeed(speeds, stragglers + 1);
        return new RepetitionCode(
                groupOf, Loads.deal(Loads.totals(speeds, Loads.members(groupOf)), parts, 1), speeds.length);
    }

    /** Cyclic repetition (Tandon et al. 2016): exact for any s, with random real weights. At most 128 workers. */
    public static GradientCode cyclic(int workers, int stragglers, long seed) {
        checkSolved("cyclic", workers, stragglers);
        return CyclicCode.draw(workers, stragglers, random(seed));
    }

    /** A cyclic code over unequal workers: exact from any n − s, with loads in proportion to their speeds. */
    public static GradientCode cyclic(double[] speeds, int stragglers, int parts, long seed) {
        checkSolved("cyclic", speeds.length, stragglers);
        checkLoads(speeds, parts);
        return uneven(speeds, stragglers, parts, random(seed));
    }

    /**
     * A Reed–Solomon code (Halbawi et al. 2017): exact for any s, with no randomness and complex messages. Beyond about
     * 32 workers, some sets of n − s would decode inaccurately, and a step then waits for more.
     */
    public static GradientCode reedSolomon(int workers, int stragglers) {
        checkSolved("reed_solomon", workers, stragglers);
        ReedSolomonCode code = new ReedSolomonCode(workers, stragglers);
        if (!code.decodesFromAll()) {
            String better = nearest(stragglers, 0, workers - 1, s -> new ReedSolomonCode(workers, s).decodesFromAll());
            throw new IllegalArgumentException(
                    "reed_solomon loses too much precision at workers=%d and stragglers=%d: use stragglers=%s, or the cyclic scheme"
                            .formatted(workers, stragglers, better));
        }
        return code;
    }

    /**
     * An approximate code (Charles et al. 2017): goes ahead with any n − s workers, at only {@code copies} times the
     * work, and accepts a residual.
     */
    public static GradientCode approximate(
            int workers, int stragglers, int copies, Assignment assignment, Decoder decoder, long seed) {
        check(workers, stragglers);
        checkCopies(workers, copies);
        int quorum = workers - stragglers;
        if (assignment == Assignment.BERNOULLI) {
            IntFunction<Weights> rows = RandomAssignments.bernoulli(workers, copies, random(seed))::get;
            if (decoder == Decoder.SCALED) {
                return new RescalingCode(workers, rows, quorum);
            }
            checkSolved("a Bernoulli code decoded by least squares", workers, stragglers);
            return new LeastSquaresCode(workers, rows, quorum);
        }
        if (workers % copies != 0) {
            throw new IllegalArgumentException(
                    "a fractional assignment needs copies to divide workers, got workers=%d and copies=%d: use copies=%s, or the Bernoulli assignment"
                            .formatted(workers, copies, nearest(copies, 1, workers, d -> workers % d == 0)));
        }
        // One worker of each group that answered is a least-squares solution.
        GradientCode groups = RepetitionCode.fractional(workers, copies, quorum);
        return decoder == Decoder.SCALED ? new RescalingCode(workers, groups::row, quorum) : groups;
    }

    /**
     * The batched coupon collector (Li et al. 2017): each worker draws one of N batches, and a step ends once all are
     * covered, after about {@code N·ln N} answers. It is exact, but a batch may have a single worker.
     */
    public static GradientCode coupon(int workers, int batches, long seed) {
        Limits.checkWorkers(workers);
        int most = RandomAssignments.mostCoupons(workers);
        if (batches < 1 || batches > most) {
            throw new IllegalArgumentException(
                    "batches must be in [1, %d], or %d workers will hardly ever draw them all, got %d: use batches=%d"
                            .formatted(most, workers, batches, batches < 1 ? 1 : most));
        }
        return new RepetitionCode(RandomAssignments.coupons(workers, batches, random(seed)), batches, 1, workers);
    }

    /**
     * Stochastic gradient coding (Bitar et al. 2019): sums the first n − s answers, which is unbiased when stragglers
     * are random.
     *
     * @param copies how many workers hold each of the n parts: one number for all, or one for each
     */
    public static GradientCode stochastic(int workers, int stragglers, int[] copies, long seed) {
        check(workers, stragglers);
        if (copies.length != 1 && copies.length != workers) {
            throw new IllegalArgumentException(
                    "copies must be one number, or one for each of the " + workers + " parts, got " + copies.length);
        }
        Arrays.stream(copies).forEach(count -> checkCopies(workers, count));
        int[] each = IntStream.range(0, workers)
                .map(part -> copies[part % copies.length])
                .toArray();
        return new StochasticCode(RandomAssignments.balanced(workers, each, random(seed)), workers, stragglers);
    }

    /**
     * A hierarchical code (Tang et al. 2024): survives the outer code's stragglers among the edge nodes and, at the
     * same time, the inner code's within every other edge. Worker w belongs to edge {@code w % outer.workers()}.
     */
    public static GradientCode hierarchical(GradientCode outer, GradientCode inner) {
        Limits.checkWorkers(outer.workers() * inner.workers());
        return HierarchicalCode.kronecker(outer, inner);
    }

    /**
     * A hierarchical code over unequal workers and edges. Parts are dealt to the edges by their summed speeds, and then
     * within each. It is exact without {@code edgeStragglers} whole edges and {@code stragglers} workers of each other.
     *
     * @param edges each worker's edge, numbered from 0
     */
    public static GradientCode hierarchical(
            double[] speeds, int[] edges, int edgeStragglers, int stragglers, int parts, long seed) {
        check(speeds.length, stragglers);
        checkLoads(speeds, parts);
        Loads.checkEdges(edges, speeds.length);
        int[][] members = Loads.members(edges);
        IntSummaryStatistics sizes =
                Arrays.stream(members).mapToInt(edge -> edge.length).summaryStatistics();
        if (Math.max(members.length, sizes.getMax()) > Limits.MAX_SOLVED_WORKERS) {
            throw new IllegalArgumentException(
                    "hierarchical with speeds takes at most %d edges, and as many workers on each, got %d edges of up to %d"
                            .formatted(Limits.MAX_SOLVED_WORKERS, members.length, sizes.getMax()));
        }
        if (edgeStragglers < 0 || edgeStragglers >= members.length) {
            throw new IllegalArgumentException("edge_stragglers must be in [0, %d] for %d edges, got %d"
                    .formatted(members.length - 1, members.length, edgeStragglers));
        }
        if (stragglers >= sizes.getMin()) {
            throw new IllegalArgumentException("stragglers must be in [0, %d] for %d workers on an edge, got %d"
                    .formatted(sizes.getMin() - 1, sizes.getMin(), stragglers));
        }
        Random random = random(seed);
        GradientCode outer = uneven(Loads.totals(speeds, members), edgeStragglers, parts, random);
        GradientCode[] inner = new GradientCode[members.length];
        Arrays.setAll(
                inner,
                edge -> uneven(
                        Loads.of(speeds, members[edge]),
                        stragglers,
                        outer.row(edge).size(),
                        random));
        return HierarchicalCode.nested(outer, inner, edges);
    }

    /** The fewest parts that balance these speeds within 2% of the best that up to four a worker, or 32, can do. */
    public static int partsFor(double[] speeds) {
        Limits.checkWorkers(speeds.length);
        Loads.checkSpeeds(speeds);
        return Loads.partsFor(speeds);
    }

    private static GradientCode uneven(double[] speeds, int stragglers, int parts, Random random) {
        return UnevenCode.draw(Loads.deal(speeds, parts, stragglers + 1), parts, stragglers, random);
    }

    private static void checkLoads(double[] speeds, int parts) {
        Loads.checkSpeeds(speeds);
        if (parts < 1 || parts > Limits.MAX_PARTS) {
            throw new IllegalArgumentException("parts must be in [1, " + Limits.MAX_PARTS + "], got " + parts);
        }
    }

    private static void check(int workers, int stragglers) {
        Limits.checkWorkers(workers);
        if (stragglers < 0 || stragglers >= workers) {
            throw new IllegalArgumentException("stragglers must be in [0, %d] for %d workers, got %d: use stragglers=%d"
                    .formatted(workers - 1, workers, stragglers, stragglers < 0 ? 0 : workers - 1));
        }
    }

    private static void checkGroups(int workers, int stragglers) {
        check(workers, stragglers);
        int group = stragglers + 1;
        if (workers % group != 0) {
            String otherStragglers = nearest(stragglers, 0, workers - 1, s -> workers % (s + 1) == 0);
            String otherWorkers = nearest(workers, group, Limits.MAX_WORKERS, n -> n % group == 0);
            throw new IllegalArgumentException(
                    "fractional needs stragglers + 1 to divide workers, got workers=%d and stragglers=%d: use stragglers=%s, or workers=%s, or the cyclic scheme"
                            .formatted(workers, stragglers, otherStragglers, otherWorkers));
        }
    }

    private static void checkSolved(String scheme, int workers, int stragglers) {
        check(workers, stragglers);
        if (workers > Limits.MAX_SOLVED_WORKERS) {
            throw new IllegalArgumentException(
                    "%s takes at most %d workers, got %d: use the fractional or hierarchical scheme"
                            .formatted(scheme, Limits.MAX_SOLVED_WORKERS, workers));
        }
    }

    private static void checkCopies(int workers, int copies) {
        if (copies < 1 || copies > workers) {
            throw new IllegalArgumentException("copies must be in [1, " + workers + "], got " + copies);
        }
    }

    /** The closest values on either side that work, as in "1 or 3". */
    private static String nearest(int given, int least, int most, IntPredicate works) {
        IntStream below = IntStream.iterate(given - 1, value -> value >= least, value -> value - 1);
        IntStream above = IntStream.rangeClosed(given + 1, most);
        return Stream.of(below, above)
                .flatMapToInt(side -> side.filter(works).findFirst().stream())
                .mapToObj(Integer::toString)
                .collect(Collectors.joining(" or "));
    }

    /** {@code Random}'s sequence is fixed by its specification, but its first draws from nearby seeds are alike. */
    private static Random random(long seed) {
        return new Random(new SplittableRandom(seed).nextLong());
    }
}
