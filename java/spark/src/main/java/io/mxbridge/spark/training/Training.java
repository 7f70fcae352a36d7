package io.mxbridge.spark.training;

import io.mxbridge.coding.GradientCode;
import io.mxbridge.coding.planner.StragglerPlan;
import io.mxbridge.coding.runner.Round;
import io.mxbridge.coding.runner.RoundPolicy;
import io.mxbridge.coding.runner.Workers;
import io.mxbridge.internal.checkpoint.Links;
import io.mxbridge.spark.internal.cluster.Interrupts;
import io.mxbridge.spark.training.internal.data.Batches;
import io.mxbridge.spark.training.internal.data.DataFingerprint;
import io.mxbridge.spark.training.internal.data.DataShard;
import io.mxbridge.spark.training.internal.model.Learner;
import io.mxbridge.spark.training.internal.step.CodedSteps;
import io.mxbridge.spark.training.internal.step.Progress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.commons.lang3.function.Failable;
import org.slf4j.LoggerFactory;

/**
 * A plan under way, with its data cached on the workers. Call {@link #finish}, or take one {@link #step} at a time and
 * close it. Between two steps the model is whole, and can be evaluated or saved.
 *
 * @param <M> the model
 */
public final class Training<M> implements AutoCloseable {
    private final Learner<M, ?, ?> learner;
    private final TrainingPlan plan;
    private final StragglerPlan choice;
    private final Workers<?> workers;
    private final CodedSteps<?, ?> steps;
    private final long stepsPerEpoch;
    private Progress progress;

    private <E, P> Training(
            Learner<M, E, P> learner,
            TrainingPlan plan,
            StragglerPlan choice,
            GradientCode code,
            Workers<DataShard<E, P>> workers) {
        this.learner = learner;
        this.plan = plan;
        this.choice = choice;
        this.workers = workers;
        DataFingerprint data = DataFingerprint.take(workers, code.parts());
        stepsPerEpoch = Batches.stepsPerEpoch(data.examples(), plan.batchSize);
        progress = Progress.start(learner.steps(), data, plan.batchSize, plan.shuffle, plan.seed);
        if (plan.checkpoint != null && Files.exists(plan.checkpoint)) {
            resume();
        }
        // With the origin in the seed, training a model a second time does not repeat its batches and masks.
        long seed = Batches.mix(plan.seed, progress.origin());
        Batches batches = new Batches(data.examples(), code.parts(), plan.batchSize, plan.shuffle, seed);
        steps = new CodedSteps<>(workers, learner, code, batches, data.parts(), totalSteps());
        steps.prepare(progress.step());
    }

    /** Loads the workers only once the cheap checks have passed, and releases them if the start fails. */
    static <M, E, P> Training<M> start(Learner<M, E, P> learner, TrainingPlan plan, ExampleSource<E> source) {
        checkWritable(plan.checkpoint);
        StragglerPlan choice = null;
        GradientCode code = plan.code;
        RoundPolicy policy = plan.policy;
        if (code == null) {
            choice = AutoCode.choose(learner, plan, source);
            LoggerFactory.getLogger(Training.class).info(choice.reason());
            code = choice.code();
            policy = policy.relaunchAfter().isPresent()
                    ? policy
                    : choice.chosen().relaunch().applyTo(policy);
        }
        Workers<DataShard<E, P>> workers = source.deal(code, learner.differentiator(), policy);
        try {
            return new Training<>(learner, plan, choice, code, workers);
        } catch (RuntimeException failure) {
            workers.close();
            throw failure;
        }
    }

    /** The model that is being trained. */
    public M model() {
        return learner.model();
    }

    /** The code that the run chose and why, if its plan is {@linkplain TrainingPlan#auto automatic}. */
    public Optional<StragglerPlan> stragglerPlan() {
        return Optional.ofNullable(choice);
    }

    /** The steps of the whole plan. */
    public long totalSteps() {
        return stepsPerEpoch * plan.epochs;
    }

    /** The steps that are still to be taken. */
    public long remainingSteps() {
        return totalSteps() - progress.step();
    }

    /**
     * Takes the next step. If it gets too few answers, the weights are unchanged and it can be tried again.
     *
     * @throws io.mxbridge.coding.runner.DeadlineException if the code cannot decode by the deadline
     */
    public StepReport step() {
        if (remainingSteps() == 0) {
            throw new IllegalStateException("all " + totalSteps() + " steps of the plan have been taken");
        }
        CodedSteps.Answered answered = ask();
        if (progress.step() % stepsPerEpoch == 0) {
            learner.startEpoch();
        }
        CodedSteps.Applied applied = steps.apply(answered);
        progress = progress.next();
        if (progress.step() % stepsPerEpoch == 0) {
            learner.endEpoch();
        }
        if (plan.checkpoint != null && (remainingSteps() == 0 || progress.step() % plan.checkpointEvery == 0)) {
            save();
        }
        Round<?> round = answered.round();
        return new StepReport(
                answered.step(),
                applied.loss(),
                List.copyOf(round.answers().keySet()),
                round.waited(),
                applied.residual(),
                round.relaunches(),
                learner.format().sparse() ? learner.keySpace().size(answered.keys()) : 0);
    }

    /** Takes all remaining steps, and closes. */
    public List<StepReport> finish() {
        try {
            List<StepReport> reports = new ArrayList<>();
            while (remainingSteps() > 0) {
                reports.add(step());
            }
            return reports;
        } finally {
            close();
        }
    }

    /** Releases the workers and their data. The model stays usable. */
    @Override
    public void close() {
        workers.close();
    }

    private CodedSteps.Answered ask() {
        try {
            return steps.ask(progress.step());
        } catch (RuntimeException failure) {
            if (plan.checkpoint != null) {
                try {
                    Interrupts.despite(this::save);
                } catch (RuntimeException unsaved) {
                    failure.addSuppressed(unsaved);
                }
            }
            throw failure;
        }
    }

    private void save() {
        Failable.run(() ->
                learner.save(plan.checkpoint, progress.line(stragglerPlan().map(StragglerPlan::chosen))));
    }

    private void resume() {
        Path file = plan.checkpoint;
        Failable.run(() -> learner.restore(file, line -> progress = progress.resume(line, file, totalSteps())));
    }

    private static void checkWritable(Path checkpoint) {
        String refusal = "the checkpoint must be a file in a writable folder of the driver, got " + checkpoint;
        try {
            if (checkpoint != null && !Files.isWritable(Links.target(checkpoint).getParent())) {
                throw new IllegalArgumentException(refusal);
            }
        } catch (IOException e) {
            throw new IllegalArgumentException(refusal, e);
        }
    }
}
