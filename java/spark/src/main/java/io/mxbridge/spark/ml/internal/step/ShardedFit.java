package io.mxbridge.spark.ml.internal.step;

import io.mxbridge.coding.runner.Workers;
import io.mxbridge.model.internal.Objective;
import io.mxbridge.model.internal.exchange.Residuals;
import io.mxbridge.model.internal.exchange.Targets;
import io.mxbridge.spark.internal.cluster.Blocks;
import io.mxbridge.spark.internal.cluster.JobCancellations;
import io.mxbridge.spark.internal.cluster.SparkBackend;
import io.mxbridge.spark.ml.internal.data.BatchShuffle;
import io.mxbridge.spark.ml.internal.data.PackedOutputs;
import io.mxbridge.spark.ml.internal.data.ShardData;
import io.mxbridge.spark.ml.internal.store.ShardStore;
import io.mxbridge.spark.ml.internal.store.ShardedModel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.storage.StorageLevel;
import org.nd4j.shade.guava.base.Throwables;
import org.slf4j.LoggerFactory;

/** The driver's side of a fit. However it ends, it leaves nothing on the cluster but the model that it returns. */
public final class ShardedFit implements AutoCloseable {
    private final JavaSparkContext context;
    private final ShardedModel start;
    private final Schedule schedule;
    private final Advance.Layout layout;
    private final StepLog log;
    /** Those of the last checkpoint and of the next. */
    private final List<ShardStore> stores = new ArrayList<>();

    private long steps;
    private long stepStart = System.nanoTime();
    private long replyBytes;

    private ShardedFit(JavaSparkContext context, ShardedModel start, int batches, Schedule schedule) {
        this.context = context;
        this.start = start;
        this.schedule = schedule;
        layout = new Advance.Layout(context.broadcast(new byte[0]), schedule.shards(), schedule.replicas(), batches);
        log = new StepLog(context, start);
    }

    /** Trains a model on from {@code start}, which stays as it is. Every epoch takes the same batches. */
    public static ShardedModel run(ShardedModel start, JavaRDD<long[]> rows, BatchShuffle shuffle, Schedule schedule) {
        JavaSparkContext context = JavaSparkContext.fromSparkContext(rows.context());
        Blocks slices = new Blocks(context, "mxbridge batches", StorageLevel.MEMORY_AND_DISK());
        JavaRDD<ShardData> data = ShardData.distribute(
                shuffle.deal(rows), start.header(), schedule.shards(), schedule.replicas(), slices);
        try (JobCancellations cancellations = new JobCancellations(context.sc());
                Workers<ShardData> workers = SparkBackend.workers(data, schedule.policy());
                SumTree tree = new SumTree(context, workers, schedule)) {
            for (boolean again = false; ; again = true) {
                try (ShardedFit fit = new ShardedFit(context, start, shuffle.batches(), schedule)) {
                    return fit.train(tree, cancellations);
                } catch (CheckpointLost lost) {
                    if (again) {
                        throw new IllegalStateException(lost.getMessage());
                    }
                    LoggerFactory.getLogger(ShardedFit.class).warn("The fit starts over. {}", lost.getMessage());
                }
            }
        } catch (
                Exception
                        failure) { // an interrupt may strike any call to Spark, which wraps it or throws it undeclared
            if (Throwables.getCausalChain(failure).stream().noneMatch(InterruptedException.class::isInstance)) {
                throw failure;
            }
            Thread.currentThread().interrupt();
            throw new CancellationException("interrupted while training");
        } finally {
            slices.delete();
        }
    }

    @Override
    public void close() {
        log.destroy(layout.lease());
        log.close();
        stores.forEach(ShardStore::delete);
    }

    private ShardedModel train(SumTree tree, JobCancellations cancellations) throws CheckpointLost {
        long last = (long) schedule.epochs() * layout.batches();
        while (true) {
            long saveAt = Math.min(steps + schedule.checkpointInterval(), last);
            ShardStore store = ShardStore.temporary(context);
            stores.add(store);
            Answer.Saved saved = stepUntilSaved(saveAt, store, tree, cancellations);
            ShardedModel checkpoint = new ShardedModel(start.header(), store, saved.files());
            if (steps == last) {
                stores.remove(store);
                return checkpoint;
            }
            log.cut(checkpoint, steps);
            if (stores.size() > 1) {
                stores.remove(0).delete();
            }
        }
    }

    private Answer.Saved stepUntilSaved(long saveAt, ShardStore store, SumTree tree, JobCancellations cancellations)
            throws CheckpointLost {
        while (true) {
            Answer total = tree.total(mailbox -> new Advance(layout, log.view(), saveAt, store, mailbox));
            cancellations.check();
            if (total instanceof Answer.Forward forward) {
                reply(forward, tree.takeJobs());
            } else if (total instanceof Answer.Tally tally) {
                replyBytes += log.append(tally);
            } else if (total instanceof Answer.Refused refused) {
                throw refused.reason();
            } else if (total instanceof Answer.Stranded stranded) {
                throw new CheckpointLost(stranded.reason());
            } else {
                return (Answer.Saved) total;
            }
        }
    }

    private void reply(Answer.Forward forward, int jobs) {
        Objective objective = start.header().objective();
        PackedOutputs outputs = forward.outputs();
        Targets targets = forward.targets();
        double[] predictions = new double[outputs.terms().length];
        Residuals residuals = objective.residuals(outputs.unpack(outputs.digest()), targets, predictions);
        replyBytes += log.append(new Reply.Backward(
                outputs.digest(),
                forward.keys(),
                residuals.slopes(),
                residuals.weights(),
                residuals.pulls(),
                outputs.factorSums()));
        long now = System.nanoTime();
        schedule.onStep()
                .accept(new Schedule.Progress(
                        steps,
                        (int) (steps / layout.batches()),
                        objective.loss(targets, predictions),
                        targets.weight(),
                        (now - stepStart) / 1e9,
                        jobs,
                        replyBytes,
                        log.view().replies().size()));
        steps++;
        stepStart = now;
        replyBytes = 0;
    }

    /** The steps are a function of the data, so to start over gives the same model. */
    private static final class CheckpointLost extends Exception {
        private static final long serialVersionUID = 1L;

        CheckpointLost(String reason) {
            super(reason);
        }
    }
}
