package io.mxbridge.spark.training;

import io.mxbridge.coding.GradientCode;
import io.mxbridge.coding.GradientCodes;
import io.mxbridge.coding.planner.Candidate;
import io.mxbridge.coding.planner.Probe;
import io.mxbridge.coding.planner.StragglerPlan;
import io.mxbridge.coding.runner.Workers;
import io.mxbridge.spark.training.internal.data.Batches;
import io.mxbridge.spark.training.internal.data.DataShard;
import io.mxbridge.spark.training.internal.data.Part;
import io.mxbridge.spark.training.internal.model.Learner;
import io.mxbridge.spark.training.internal.step.CodedSteps;
import io.mxbridge.spark.training.internal.step.Progress;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Chooses the code of a run whose plan leaves it open. The workers rehearse one step on the first batch, and change
 * nothing. So the data is dealt only once, after the choice.
 */
final class AutoCode {
    private AutoCode() {}

    static <E, P> StragglerPlan choose(Learner<?, E, P> learner, TrainingPlan plan, ExampleSource<E> source) {
        boolean resumes = plan.checkpoint != null && Files.exists(plan.checkpoint);
        Optional<Candidate> kept = resumes ? Progress.choiceIn(progressIn(plan.checkpoint, learner)) : Optional.empty();
        if (kept.isPresent()) {
            String why = "The run that wrote the checkpoint did, and this one keeps to it.";
            return new StragglerPlan(kept.get(), List.of(kept.get()), why, Duration.ZERO);
        }
        // A run that named its code has left only the number of parts, which uneven loads would change.
        Predicate<Candidate> sameParts =
                candidate -> !resumes || candidate.recipe().parts() == plan.workers;
        Predicate<Candidate> usersRelaunchStays = candidate ->
                plan.policy.relaunchAfter().isEmpty() || !candidate.relaunch().happens();

        source.prepare(); // which is not the probe's time
        long start = System.nanoTime();
        long examples = plan.examples > 0 ? plan.examples : source.count();
        Probe probe = new Probe(
                Batches.stepsPerEpoch(examples, plan.batchSize) * plan.epochs,
                source.spareSlots(plan.workers),
                sameParts.and(usersRelaunchStays));
        if (!probe.isAffordable()) {
            return probe.unprobed(plan.workers);
        }
        List<E> batch = source.first(plan.batchSize);
        GradientCode uncoded = GradientCodes.waitAll(plan.workers);
        List<DataShard<E, P>> shards = DataShard.deal(batch, uncoded, learner.differentiator());
        long[] fingerprints = shards.stream()
                .map(shard -> shard.parts().get(0))
                .mapToLong(Part::fingerprint)
                .toArray();
        try (Workers<DataShard<E, P>> workers = source.place(shards, plan.policy)) {
            Batches once = new Batches(batch.size(), plan.workers, plan.batchSize, plan.shuffle, plan.seed);
            CodedSteps<E, P> steps = new CodedSteps<>(workers, learner, uncoded, once, fingerprints, Long.MAX_VALUE);
            steps.prepare(0);
            return probe.choose(workers, steps.rehearsal(), Duration.ofNanos(System.nanoTime() - start));
        }
    }

    /** Starts to restore, and backs out once the line is known, which leaves the model as it is. */
    private static String progressIn(Path checkpoint, Learner<?, ?, ?> learner) {
        try {
            learner.restore(checkpoint, line -> {
                throw new LineFound(line);
            });
            throw new AssertionError("a checkpoint was restored unseen");
        } catch (LineFound found) {
            return found.getMessage();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static final class LineFound extends RuntimeException {
        private static final long serialVersionUID = 1L;

        LineFound(String line) {
            super(line);
        }
    }
}
