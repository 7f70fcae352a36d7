package io.mxbridge.spark.ml.internal.step;

import io.mxbridge.coding.runner.Worker;
import io.mxbridge.internal.shard.Shard;
import io.mxbridge.model.internal.ModelEngine;
import io.mxbridge.model.internal.ShardStep;
import io.mxbridge.spark.ml.internal.data.PackedOutputs;
import io.mxbridge.spark.ml.internal.data.ShardData;
import io.mxbridge.spark.ml.internal.data.Slice;
import io.mxbridge.spark.ml.internal.store.ShardFile;
import io.mxbridge.table.DivergenceException;
import io.mxbridge.table.TableFullException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/**
 * One copy of a shard's tables, and its position in the log. A reply is applied exactly once: tasks take turns, the
 * position moves with the tables, and a change that fails half way discards them, to be rebuilt from the checkpoint.
 */
final class ShardCopy {
    private final Shard shard;
    private final int batches;
    private final Lock turn = new ReentrantLock();
    private final ShardData.Reader slices = new ShardData.Reader();

    /** Null until it is restored. */
    private ModelEngine engine;

    private long position;
    private long steps;
    private boolean retired;

    /** The step under way and its batch, or null between two. */
    private ShardStep step;

    private Slice slice;
    /** What that step waits to have summed. Null while it waits for its residuals. */
    private double[] tally;

    ShardCopy(Shard shard, int batches) {
        this.shard = shard;
        this.batches = batches;
    }

    Answer advance(Advance task, Worker<ShardData> worker) throws IOException, InterruptedException {
        while (!turn.tryLock(2, TimeUnit.MILLISECONDS)) {
            worker.stopIfCancelled();
        }
        try {
            StepLog.View log = task.log();
            if (retired || (engine != null && position > log.end())) {
                throw new CancellationException("its round is over");
            }
            if (engine == null || position < log.start()) {
                restore(log);
            }
            while (position < log.end()) {
                apply(log.reply(position), worker.data());
                worker.stopIfCancelled();
            }
            return answer(task, worker.data());
        } catch (NoSuchFileException gone) {
            return new Answer.Stranded(gone.getMessage());
        } catch (DivergenceException | TableFullException | IllegalArgumentException refusal) {
            return new Answer.Refused(refusal);
        } finally {
            turn.unlock();
        }
    }

    /** Frees the tables for good, unless a task is at work on them. */
    boolean retire() {
        if (!turn.tryLock()) {
            return false;
        }
        try {
            retired = true;
            discard();
            return true;
        } finally {
            turn.unlock();
        }
    }

    private void restore(StepLog.View log) throws IOException {
        discard();
        engine = log.model().open(shard);
        position = log.start();
        steps = log.step();
    }

    private void apply(Reply reply, ShardData data) {
        begin(data);
        Optional<double[]> next = changing(() -> {
            if (reply instanceof Reply.Backward backward) {
                PackedOutputs.requireSameRows(slice.digest(), backward.digest());
                return step.learn(backward.residuals(), backward.keys());
            }
            return step.resume(((Answer.Tally) reply).values());
        });
        position++;
        tally = next.orElse(null);
        if (next.isEmpty()) {
            endStep();
            steps++;
        }
    }

    private Answer answer(Advance task, ShardData data) throws IOException {
        if (step == null && steps == task.saveAt()) {
            return new Answer.Saved(List.of(ShardFile.write(engine, shard.rank(), task.store())));
        }
        begin(data);
        return tally != null
                ? new Answer.Tally(tally)
                : new Answer.Forward(PackedOutputs.of(slice.digest(), step.outputs()), engine.keys(), slice.targets());
    }

    /** Reading a batch's rows counts and inserts its keys, so that too happens once. */
    private void begin(ShardData data) {
        if (step == null) {
            slice = slices.read(data, (int) (steps % batches));
            step = changing(() -> engine.begin(slice.features(), steps < batches));
        }
    }

    private <T> T changing(Supplier<T> change) {
        try {
            return change.get();
        } catch (RuntimeException | Error failure) {
            discard();
            throw failure;
        }
    }

    private void endStep() {
        if (step != null) {
            step.close();
        }
        step = null;
        slice = null;
        tally = null;
    }

    private void discard() {
        endStep();
        if (engine != null) {
            engine.close();
        }
        engine = null;
    }
}
