package io.mxbridge.spark.ml.internal.step;

import io.mxbridge.coding.runner.RoundPolicy;
import java.util.function.Consumer;

/**
 * How a fit is laid out and run.
 *
 * @param checkpointInterval the steps between two checkpoints
 * @param onStep is called on the fit's thread, once a step's errors are known
 */
public record Schedule(
        int shards, int replicas, int epochs, int checkpointInterval, RoundPolicy policy, Consumer<Progress> onStep) {
    /**
     * One step, and what it cost since the one before.
     *
     * @param step counts from 0
     * @param loss summed over the batch, with its weights, before the update
     * @param weight the sum of those weights
     * @param replyBytes what each shard is sent, which is about what it sent
     * @param logged the replies that the driver holds
     */
    public record Progress(
            long step, int epoch, double loss, double weight, double seconds, int jobs, long replyBytes, int logged) {}
}
