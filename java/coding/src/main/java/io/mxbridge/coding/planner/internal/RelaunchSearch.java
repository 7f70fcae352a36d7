package io.mxbridge.coding.planner.internal;

import io.mxbridge.coding.planner.internal.Replay.Outcome;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Finds the best time to relaunch under one code. The step time is not convex in it, so the search first tries ever
 * higher quantiles of the tasks' durations, and then halves the gaps on both sides of the best.
 *
 * @param spareSlots how many second copies a round may have on average, if the first ones run on
 */
public record RelaunchSearch(Replay replay, double maxCost, int spareSlots) {
    private static final double EARLIEST = 1e-6;
    private static final double LATEST = 365 * 24 * 3600;
    private static final int QUANTILES = 16;
    private static final double QUANTILE_RATIO = 0.55;
    private static final int HALVINGS = 5;

    /** A smaller gain may be the luck of the draw, and is not worth a second job. */
    private static final double LEAST_GAIN = 0.01;

    /** No relaunch ends a step sooner than two copies from the start, or costs less than one of those. */
    public Outcome bound(CodeRecipe.Shape code) {
        Outcome twins = replay.play(code, new Relaunch(0, false));
        return new Outcome(twins.relaunch(), twins.seconds(), twins.cost() / 2, 0);
    }

    /** The best relaunch that cancels and the best that does not, each only if it improves on {@code plain}. */
    public List<Outcome> improve(CodeRecipe.Shape code, Outcome plain) {
        double[] durations = replay.durations(code);
        List<Outcome> found = new ArrayList<>(List.of(best(code, durations, true)));
        if (spareSlots > 0) {
            found.add(best(code, durations, false));
        }
        found.removeIf(outcome -> !fits(outcome) || !improves(outcome, plain));
        return found;
    }

    private boolean improves(Outcome outcome, Outcome plain) {
        return plain.cost() > maxCost && (outcome.cost() <= maxCost || outcome.cost() < (1 - LEAST_GAIN) * plain.cost())
                || outcome.seconds() < (1 - LEAST_GAIN) * plain.seconds();
    }

    private Outcome best(CodeRecipe.Shape code, double[] durations, boolean cancels) {
        NavigableMap<Double, Outcome> tried = new TreeMap<>();
        if (!cancels) { // cancelling before any task can finish would only swap the workers' luck
            tryOut(code, 0, false, tried);
        }
        for (int i = 0; i < QUANTILES; i++) {
            int later = (int) (Math.pow(QUANTILE_RATIO, i) * (durations.length - 1));
            tryOut(code, durations[durations.length - 1 - later], cancels, tried);
        }
        for (int i = 0; i < HALVINGS; i++) {
            double best = bestOf(tried).relaunch().after();
            for (Double neighbour : new Double[] {tried.lowerKey(best), tried.higherKey(best)}) {
                if (neighbour != null) {
                    tryOut(code, (best + neighbour) / 2, cancels, tried);
                }
            }
        }
        return bestOf(tried);
    }

    private void tryOut(CodeRecipe.Shape code, double after, boolean cancels, NavigableMap<Double, Outcome> tried) {
        tried.computeIfAbsent(
                Math.min(Math.max(after, EARLIEST), LATEST), time -> replay.play(code, new Relaunch(time, cancels)));
    }

    /** The quickest within the limits, or else the nearest to them. */
    private Outcome bestOf(NavigableMap<Double, Outcome> tried) {
        Stream<Outcome> latestFirst = tried.descendingMap().values().stream();
        return latestFirst
                .min(Comparator.comparing((Outcome outcome) -> !fits(outcome))
                        .thenComparingDouble(outcome -> Math.max(outcome.cost(), maxCost))
                        .thenComparingDouble(Outcome::seconds))
                .orElseThrow();
    }

    private boolean fits(Outcome outcome) {
        return outcome.relaunch().cancels() || outcome.relaunches() <= spareSlots;
    }
}
