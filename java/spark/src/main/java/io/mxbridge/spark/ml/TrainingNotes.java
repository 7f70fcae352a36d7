package io.mxbridge.spark.ml;

import io.mxbridge.internal.checkpoint.Json;
import io.mxbridge.model.internal.ModelHeader;
import io.mxbridge.spark.ml.internal.step.Schedule;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.nd4j.shade.jackson.databind.node.ObjectNode;

/** What a model's file says of its training, in the words that {@code mxbridge inspect} and {@code predict} read. */
final class TrainingNotes implements Consumer<Schedule.Progress> {
    private static final String TRAINING = "training";
    private static final String LOSSES = "epoch_losses";

    private final double[] losses;
    private final double[] weights;

    TrainingNotes(int epochs) {
        losses = new double[epochs];
        weights = new double[epochs];
    }

    static double[] losses(ModelHeader header) {
        ObjectNode training = training(header);
        return training.has(LOSSES) ? Json.read(training.get(LOSSES).toString(), double[].class) : new double[0];
    }

    @Override
    public void accept(Schedule.Progress step) {
        if (step.step() == 0) { // a fit may start over
            Arrays.fill(losses, 0);
            Arrays.fill(weights, 0);
        }
        losses[step.epoch()] += step.loss();
        weights[step.epoch()] += step.weight();
    }

    ModelHeader addTo(ModelHeader header, String[] columns, long rows, int batchSize) {
        double[] means = new double[losses.length];
        Arrays.setAll(means, epoch -> losses[epoch] / weights[epoch]);
        ObjectNode training = training(header);
        training.put("rows", training.path("rows").asLong() + rows)
                .put("header", true)
                .put("epochs", losses.length)
                .put("batch_size", batchSize)
                .putPOJO("columns", columns)
                .putPOJO(LOSSES, means);
        Map<String, String> notes = new HashMap<>(header.notes());
        notes.put(TRAINING, Json.write(training));
        return new ModelHeader(header.schema(), header.settings(), notes);
    }

    private static ObjectNode training(ModelHeader header) {
        return Json.read(header.notes().getOrDefault(TRAINING, "{}"), ObjectNode.class);
    }
}
