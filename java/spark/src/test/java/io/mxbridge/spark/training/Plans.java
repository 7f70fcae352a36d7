package io.mxbridge.spark.training;

import io.mxbridge.coding.GradientCode;
import io.mxbridge.coding.runner.Delays;
import io.mxbridge.coding.runner.RoundPolicy;
import java.util.Random;

/** Plans whose batches a plain loop can repeat. */
final class Plans {
    static final int BATCH = 24;
    static final int EPOCHS = 2;

    private Plans() {}

    static TrainingPlan.Builder inOrder(GradientCode code, Delays delays) {
        return TrainingPlan.builder(code, BATCH)
                .epochs(EPOCHS)
                .shuffle(false)
                .policy(RoundPolicy.defaults().withDelays(delays));
    }

    /** Stalls {@code count} of the workers for good, and others in each round. */
    static Delays stalling(int workers, int count, long seed) {
        double[][] schedule = new double[64][workers];
        Random random = new Random(seed);
        for (double[] round : schedule) {
            random.ints(0, workers).distinct().limit(count).forEach(worker -> round[worker] = Delays.DEAD);
        }
        return Delays.schedule(schedule);
    }
}
