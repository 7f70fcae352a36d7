package io.mxbridge.coding.planner;

import io.mxbridge.coding.GradientCode;
import io.mxbridge.coding.runner.RoundPolicy;
import io.mxbridge.internal.Internal;
import java.time.Duration;
import java.util.List;

/** The code and policy that were chosen, the reason, and all that they were chosen from. Immutable. */
public final class StragglerPlan {
    private static final int PRINTED = 20;

    private final Candidate chosen;
    private final List<Candidate> candidates;
    private final String why;
    private final Duration probing;

    /** Takes the candidates from the quickest on, and {@code why} as a sentence. */
    @Internal
    public StragglerPlan(Candidate chosen, List<Candidate> candidates, String why, Duration probing) {
        this.chosen = chosen;
        this.candidates = List.copyOf(candidates);
        this.why = why;
        this.probing = probing;
    }

    /** Builds the code, which is the same each time. */
    public GradientCode code() {
        return chosen.code();
    }

    /** The default policy, with the chosen relaunch. */
    public RoundPolicy policy() {
        return chosen.policy();
    }

    /** The predicted mean time of a step, or NaN for a run that was too short to probe. */
    public double seconds() {
        return chosen.seconds();
    }

    /** The predicted seconds for which a step's tasks run, summed over all workers and copies. */
    public double cost() {
        return chosen.cost();
    }

    /** All that were tried, from the quickest on. Those over a cap on the cost are among them. */
    public List<Candidate> candidates() {
        return candidates;
    }

    /** What was chosen and why, in a sentence or two. */
    public String reason() {
        return "Chose " + chosen + (Double.isNaN(seconds()) ? "" : ", at " + Candidate.figure(seconds()) + " s a step")
                + ". " + why;
    }

    /** The time that a run spent to measure its workers, or zero if the delays were given. */
    public Duration probing() {
        return probing;
    }

    /** The candidate that was chosen. */
    @Internal
    public Candidate chosen() {
        return chosen;
    }

    /** The reason, and a table of the quickest candidates, the chosen one and those with no redundancy. */
    @Override
    public String toString() {
        if (Double.isNaN(seconds())) {
            return reason();
        }
        StringBuilder table = new StringBuilder(reason()).append(row(' ', "seconds", "cost", "candidate"));
        int left = 0;
        for (int rank = 0; rank < candidates.size(); rank++) {
            Candidate each = candidates.get(rank);
            if (rank < PRINTED || each == chosen || each.recipe().copies() == 1) {
                char mark = each == chosen ? '*' : ' ';
                table.append(row(mark, Candidate.figure(each.seconds()), Candidate.figure(each.cost()), each));
            } else {
                left++;
            }
        }
        return table + (left == 0 ? "" : row(' ', "", "", "and " + left + " more"));
    }

    private static String row(char mark, String seconds, String cost, Object candidate) {
        return "\n%c %10s %10s  %s".formatted(mark, seconds, cost, candidate);
    }
}
