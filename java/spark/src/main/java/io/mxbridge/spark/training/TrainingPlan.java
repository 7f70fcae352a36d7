package io.mxbridge.spark.training;

import io.mxbridge.coding.GradientCode;
import io.mxbridge.coding.Weights;
import io.mxbridge.coding.internal.Limits;
import io.mxbridge.coding.runner.RoundPolicy;
import io.mxbridge.internal.Internal;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Objects;
import java.util.stream.IntStream;

/** What coded training does: the code, the batches, the waiting and the checkpoints. Immutable. */
public final class TrainingPlan {
    /** Null if the run chooses it. */
    final GradientCode code;

    final int workers;
    /** How many there are, or 0 if that must be counted. */
    final long examples;

    final int batchSize;
    final int epochs;
    final long seed;
    final boolean shuffle;
    final RoundPolicy policy;
    final Path checkpoint;
    final int checkpointEvery;

    private TrainingPlan(Builder builder) {
        code = builder.code;
        workers = builder.workers;
        examples = builder.examples;
        batchSize = builder.batchSize;
        epochs = builder.epochs;
        seed = builder.seed;
        shuffle = builder.shuffle;
        policy = builder.policy;
        checkpoint = builder.checkpoint;
        checkpointEvery = builder.checkpointEvery;
    }

    /**
     * Starts a plan for one shuffled epoch.
     *
     * @param batchSize the examples in one step, over all workers together
     */
    public static Builder builder(GradientCode code, int batchSize) {
        return new Builder(Builder.checked(Objects.requireNonNull(code, "code")), code.workers(), batchSize);
    }

    /**
     * Starts a plan whose run chooses its own exact code and relaunch. It first times the workers, for at most a tenth
     * of the run, and {@link Training#stragglerPlan} tells what it chose. A run that resumes keeps its checkpoint's choice.
     */
    public static Builder auto(int workers, int batchSize) {
        Limits.checkWorkers(workers);
        return new Builder(null, workers, batchSize);
    }

    /** Builds a {@link TrainingPlan}. */
    public static final class Builder {
        private final GradientCode code;
        private final int workers;
        private final int batchSize;
        private long examples;
        private int epochs = 1;
        private long seed;
        private boolean shuffle = true;
        private RoundPolicy policy = RoundPolicy.defaults();
        private Path checkpoint;
        private int checkpointEvery;

        private Builder(GradientCode code, int workers, int batchSize) {
            this.code = code;
            this.workers = workers;
            this.batchSize = positive("the batch size", batchSize);
        }

        /** Sets the number of passes over the data. The default is 1. */
        public Builder epochs(int value) {
            epochs = positive("epochs", value);
            return this;
        }

        /** Fixes the shuffling and the dropout masks. The default is 0. */
        public Builder seed(long value) {
            seed = value;
            return this;
        }

        /** Whether each epoch has a fresh order, as by default. If not, the batches are runs of consecutive examples. */
        public Builder shuffle(boolean value) {
            shuffle = value;
            return this;
        }

        /** Sets the deadline, relaunch and injected delays of each step. */
        public Builder policy(RoundPolicy value) {
            policy = Objects.requireNonNull(value, "policy");
            return this;
        }

        /**
         * Keeps the model and the position in a file on the driver: after this many steps, at the end, and when a step
         * gets too few answers or is interrupted. If the file exists, training resumes from it. It is an ordinary model file too.
         */
        public Builder checkpoint(Path file, int everySteps) {
            checkpoint = file.toAbsolutePath();
            checkpointEvery = positive("the steps between checkpoints", everySteps);
            return this;
        }

        /** Tells how many examples there are, which spares a run that chooses its code a pass to count them. */
        @Internal
        public Builder examples(long count) {
            examples = count;
            return this;
        }

        /** Returns the plan. */
        public TrainingPlan build() {
            return new TrainingPlan(this);
        }

        /** A scheme of the user's own could otherwise lose data, or count it twice, without a word. */
        private static GradientCode checked(GradientCode code) {
            int parts = positive("a code's parts", code.parts());
            BitSet held = new BitSet();
            for (int worker = 0; worker < code.workers(); worker++) {
                Weights row = code.row(worker);
                int[] own = IntStream.range(0, row.size()).map(row::index).toArray();
                IntStream inRange = IntStream.of(own).filter(part -> part >= 0 && part < parts);
                if (inRange.distinct().count() < own.length) {
                    throw new IllegalArgumentException(
                            "a code's row must have distinct parts in [0, %d], but worker %d has %s"
                                    .formatted(parts - 1, worker, Arrays.toString(own)));
                }
                IntStream.of(own).forEach(held::set);
            }
            if (held.cardinality() < parts) {
                throw new IllegalArgumentException("a code must give each of its " + parts
                        + " parts to a worker, but no worker holds part " + held.nextClearBit(0));
            }
            return code;
        }

        private static int positive(String name, int value) {
            if (value < 1) {
                throw new IllegalArgumentException(name + " must be at least 1, got " + value);
            }
            return value;
        }
    }
}
