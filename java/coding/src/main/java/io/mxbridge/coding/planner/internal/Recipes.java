package io.mxbridge.coding.planner.internal;

import io.mxbridge.coding.internal.Limits;
import io.mxbridge.coding.internal.Loads;
import io.mxbridge.coding.planner.internal.CodeRecipe.Scheme;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The codes that a plan chooses among. Reed–Solomon is left out, since it ends a step when cyclic does with larger
 * messages, and so are random coupons, which cover the data no sooner than equal groups do.
 */
public final class Recipes {
    /** Of each part in a hierarchical code. Flat ones have a bound in their workers, or few values of s. */
    private static final int MAX_COPIES = 128;

    private Recipes() {}

    /**
     * Lists them from the simplest on, which is how ties are settled.
     *
     * @param edges null for flat codes only
     */
    public static List<CodeRecipe> all(double[] speeds, int[] edges) {
        int workers = speeds.length;
        boolean equal = Arrays.stream(speeds).allMatch(speed -> speed == speeds[0]);
        int parts = Loads.partsFor(speeds);
        List<CodeRecipe> recipes = new ArrayList<>(flat(workers, null, workers));
        if (!equal) {
            recipes.addAll(flat(workers, speeds, parts));
        }
        if (edges != null) {
            int count = Loads.members(edges).length;
            boolean regular = workers % count == 0
                    && IntStream.range(0, workers).allMatch(worker -> edges[worker] == worker % count);
            if (regular) {
                recipes.addAll(hierarchical(edges, null, workers));
            }
            if (!regular || !equal) {
                recipes.addAll(hierarchical(edges, speeds, parts));
            }
        }
        recipes.sort(Comparator.comparingInt(CodeRecipe::copies));
        return recipes;
    }

    private static List<CodeRecipe> flat(int workers, double[] speeds, int parts) {
        List<CodeRecipe> recipes = new ArrayList<>();
        recipes.add(CodeRecipe.flat(Scheme.WAIT_ALL, workers, 0, speeds, parts));
        for (int stragglers = 1; stragglers < workers; stragglers++) {
            if (workers % (stragglers + 1) == 0) {
                recipes.add(CodeRecipe.flat(Scheme.FRACTIONAL, workers, stragglers, speeds, parts));
            }
            if (workers <= Limits.MAX_SOLVED_WORKERS) {
                recipes.add(CodeRecipe.flat(Scheme.CYCLIC, workers, stragglers, speeds, parts));
            }
        }
        return recipes;
    }

    private static List<CodeRecipe> hierarchical(int[] edges, double[] speeds, int parts) {
        IntSummaryStatistics sizes = Arrays.stream(Loads.members(edges))
                .mapToInt(edge -> edge.length)
                .summaryStatistics();
        List<CodeRecipe> recipes = new ArrayList<>();
        for (int outer = 0; outer < sizes.getCount(); outer++) {
            for (int inner = outer == 0 ? 1 : 0; inner < sizes.getMin(); inner++) {
                if ((outer + 1) * (inner + 1) <= MAX_COPIES
                        && canBuild(sizes.getCount(), outer, speeds)
                        && canBuild(sizes.getMax(), inner, speeds)) {
                    recipes.add(new CodeRecipe(Scheme.HIERARCHICAL, edges.length, inner, outer, edges, speeds, parts));
                }
            }
        }
        return recipes;
    }

    private static boolean canBuild(long members, int stragglers, double[] speeds) {
        return members <= Limits.MAX_SOLVED_WORKERS || (speeds == null && members % (stragglers + 1) == 0);
    }
}
