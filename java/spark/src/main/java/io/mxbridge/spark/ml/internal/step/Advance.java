package io.mxbridge.spark.ml.internal.step;

import io.mxbridge.coding.runner.Task;
import io.mxbridge.coding.runner.Worker;
import io.mxbridge.spark.internal.cluster.Blocks;
import io.mxbridge.spark.internal.cluster.Bytes;
import io.mxbridge.spark.ml.internal.data.ShardData;
import io.mxbridge.spark.ml.internal.store.ShardStore;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import org.apache.spark.broadcast.Broadcast;

/**
 * The one task of a fit: bring a shard to the end of the log, and tell what it has to say there. It changes the shard, but
 * only ever to a state that the log dictates, so it is as safe to repeat or abandon as a task with no effects.
 *
 * @param saveAt the number of steps after which the answer is a checkpoint, in {@code store}
 * @param mailbox where to leave the answer, or null to return it
 */
record Advance(Layout layout, StepLog.View log, long saveAt, ShardStore store, Blocks mailbox)
        implements Task<ShardData, Answer> {
    /**
     * What stays the same through a fit.
     *
     * @param lease exists for as long as the fit does
     */
    record Layout(Broadcast<byte[]> lease, int shards, int replicas, int batches) implements Serializable {}

    @Override
    public Answer run(Worker<ShardData> worker) throws IOException, InterruptedException {
        Answer answer = ShardCopies.of(layout, worker.index()).advance(this, worker);
        return mailbox == null
                ? answer
                : new Answer.Posted(mailbox.add(List.of(Bytes.of(answer)).iterator()));
    }
}
