package io.mxbridge.coding.planner.internal;

import io.mxbridge.coding.runner.RoundPolicy;
import java.time.Duration;

/**
 * What a round does about unfinished tasks.
 *
 * @param after seconds, or infinity for nothing
 * @param cancels whether the first copy is cancelled then
 */
public record Relaunch(double after, boolean cancels) {
    public static final Relaunch NEVER = new Relaunch(Double.POSITIVE_INFINITY, false);

    public boolean happens() {
        return Double.isFinite(after);
    }

    /** The policy with this relaunch. If there is none, it keeps its own. */
    public RoundPolicy applyTo(RoundPolicy policy) {
        return happens()
                ? policy.withRelaunchAfter(Duration.ofNanos((long) Math.ceil(after * 1e9)))
                        .withCancelOnRelaunch(cancels)
                : policy;
    }
}
