package io.mxbridge.coding.planner;

import io.mxbridge.coding.planner.internal.CodeRecipe;
import io.mxbridge.coding.planner.internal.Measurements;
import io.mxbridge.coding.planner.internal.Relaunch;
import io.mxbridge.coding.runner.Task;
import io.mxbridge.coding.runner.Workers;
import io.mxbridge.internal.Internal;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Times the workers of a run that is about to start, and chooses its code from what it sees.
 *
 * <p>It has few rounds to go by, and noise always favours some candidate. So it prefers the plainer ones, and considers
 * redundancy only if workers were late more than once.
 *
 * @param steps how many the run will take
 * @param allowed the candidates that the run can use, which include waiting for all with equal loads
 */
@Internal
public record Probe(long steps, int spareSlots, Predicate<Candidate> allowed) {
    /** Probing takes at most one part in this many of a run, both in rounds and in time. */
    private static final int SHARE = 10;

    private static final int MAX_ROUNDS = 50;

    /** Rounds are cut short so that the time allows for about this many, even with a dead worker. */
    private static final int WANTED_ROUNDS = 16;

    /** Nor is a worker awaited for more than this many steps. */
    private static final int MAX_WAIT = 20;

    /** A plainer candidate is chosen unless it is slower than the quickest by more than this factor. */
    private static final double WORTHWHILE = 1.1;

    /** Whether the run is long enough for a round. */
    public boolean isAffordable() {
        return steps >= SHARE;
    }

    /** The plan of a run that is not. */
    public StragglerPlan unprobed(int workers) {
        CodeRecipe waitAll = CodeRecipe.flat(CodeRecipe.Scheme.WAIT_ALL, workers, 0, null, workers);
        Candidate chosen = new Candidate(waitAll, Relaunch.NEVER, Double.NaN, Double.NaN);
        String why = "A run of %d steps is too short to probe, which takes %d.".formatted(steps, SHARE);
        return new StragglerPlan(chosen, List.of(chosen), why, Duration.ZERO);
    }

    /**
     * Runs a task for as long as the run can afford, and at least once.
     *
     * @param share an equal share of one step
     * @param setUp what it took to get these workers, which counts as probing
     */
    public <D> StragglerPlan choose(Workers<D> workers, Task<D, ?> share, Duration setUp) {
        workers.survey(worker -> share.run(worker) != null); // loads classes, as the run's first step would have to
        long start = System.nanoTime() - setUp.toNanos();
        Measurements seen = new Measurements(workers.count());
        double step = 0;
        double budget = 0;
        double patience = 0;
        do {
            seen.add(workers.time(share, patience, Measurements.JITTER));
            if (Integer.bitCount(seen.rounds()) == 1) {
                step = decide(seen, start).seconds();
                budget = step * steps / SHARE;
                patience = Math.min(budget / WANTED_ROUNDS, MAX_WAIT * step);
            }
        } while (seen.rounds() < Math.min(steps / SHARE, MAX_ROUNDS)
                && (System.nanoTime() - start) / 1e9 + Math.max(seen.longestWait(), patience) <= budget);
        return decide(seen, start);
    }

    StragglerPlan decide(Measurements seen, long start) {
        List<Candidate> candidates = Planner.of(seen.delays(), seen.work())
                .speeds(seen.speeds())
                .spareSlots(spareSlots)
                .candidates();
        candidates.removeIf(allowed.negate().or(candidate -> seen.needsTheDead(candidate.seconds())));
        long late = seen.lateRounds();
        boolean straggling = late >= Math.min(seen.rounds(), Math.max(2, seen.rounds() / 20));

        Predicate<Candidate> unrepeated = candidate -> !candidate.relaunch().happens();
        // No relaunch was timed. One that comes early would hit workers that are not late, at the cost of a job each.
        double usual =
                candidates.stream().filter(unrepeated).findFirst().orElseThrow().seconds();
        candidates.removeIf(candidate -> candidate.relaunch().after() < usual);
        Predicate<Candidate> equal =
                unrepeated.and(candidate -> candidate.recipe().speeds() == null);
        Predicate<Candidate> uncoded =
                unrepeated.and(candidate -> candidate.recipe().copies() == 1);
        Predicate<Candidate> considered = straggling || !seen.dead().isEmpty() ? candidate -> true : uncoded;
        double quickest =
                candidates.stream().filter(considered).findFirst().orElseThrow().seconds();
        Candidate chosen = Stream.of(uncoded.and(equal), equal, unrepeated, considered)
                .flatMap(
                        kind -> candidates.stream().filter(kind.and(considered)).limit(1))
                .filter(candidate -> candidate.seconds() <= WORTHWHILE * quickest)
                .findFirst()
                .orElseThrow();

        Duration probing = Duration.ofNanos(System.nanoTime() - start);
        String why = "Workers were late in %d of %d rounds, probed in %s s. "
                .formatted(late, seen.rounds(), Candidate.figure(probing.toMillis() / 1e3));
        Candidate plain =
                candidates.stream().filter(uncoded.and(equal)).findFirst().orElse(null);
        if (plain == null) {
            why += "Workers " + seen.dead() + " answered none in time.";
        } else if (chosen != plain) {
            why += "Waiting for all would take " + Candidate.figure(plain.seconds()) + " s.";
        } else {
            why += straggling ? "No other candidate saves a tenth of the time." : "That does not call for redundancy.";
        }
        return new StragglerPlan(chosen, candidates, why, probing);
    }
}
