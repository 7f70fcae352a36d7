package io.mxbridge.spark.training;

import io.mxbridge.internal.Internal;
import java.time.Duration;
import java.util.List;

/**
 * What happened in one step.
 *
 * @param step counts from 0 within the plan, and carries on after a resume
 * @param loss the mean loss before the update, over the examples that were decoded, without penalties
 * @param responders the workers that answered before the step went ahead
 * @param waited the time until they had
 * @param residual {@code ‖aᵀB − 1ᵀ‖}: no more than rounding error if every part counted exactly once
 * @param relaunches how many tasks were started again, because they were slow or had failed
 * @param rows how many table rows were sent to the workers, or 0 for a network
 */
public record StepReport(
        long step, double loss, List<Integer> responders, Duration waited, double residual, int relaunches, int rows) {
    /** Copies the responders. */
    @Internal
    public StepReport {
        responders = List.copyOf(responders);
    }
}
