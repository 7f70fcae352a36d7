package io.mxbridge.spark.internal.python;

import io.mxbridge.internal.JsonValue;
import io.mxbridge.internal.checkpoint.Json;
import io.mxbridge.model.FactorizationMachine;
import io.mxbridge.spark.internal.cluster.Cluster;
import io.mxbridge.spark.internal.dataframe.Survey;
import io.mxbridge.spark.training.SparkTraining;
import io.mxbridge.spark.training.StepReport;
import io.mxbridge.spark.training.Training;
import io.mxbridge.spark.training.TrainingPlan;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** What PySpark's gateway cannot do by itself, or only in many calls. */
public final class PySparkModels {
    private PySparkModels() {}

    private record Request(
            List<String> features,
            String label,
            String weight,
            List<String> numeric,
            List<String> categorical,
            List<String> multi,
            String separator,
            boolean classify) {}

    public static Path path(String file) {
        return Path.of(file);
    }

    /** How many tasks the data's cluster can run at once. */
    public static int slots(Dataset<Row> data) {
        return new Cluster(data.sparkSession().sparkContext()).slots();
    }

    /**
     * What a {@link Survey} finds, as JSON: the schema, with its label's {@code mean}, the {@code rows}, and the {@code
     * keys} in each.
     *
     * @param request JSON with the survey's arguments, under the names of its methods
     */
    public static String survey(Dataset<Row> data, String request) {
        Request asked = Json.read(request, Request.class);
        Survey survey = new Survey(data, asked.features, asked.label)
                .numeric(asked.numeric)
                .categorical(asked.categorical)
                .multi(asked.multi, asked.separator)
                .weight(asked.weight);
        Survey.Findings found = (asked.classify ? survey.classify(List.of()) : survey).take();
        Map<String, Object> answer = found.schema().toJson();
        answer.putAll(JsonValue.object("mean", found.labelMean(), "rows", found.rows(), "keys", found.keysInARow()));
        return JsonValue.write(answer);
    }

    /** Starts to train the model in a file. The weight may be null. */
    public static Training<FactorizationMachine> start(
            String model, Dataset<Row> data, String weight, TrainingPlan plan) throws IOException {
        FactorizationMachine loaded = FactorizationMachine.load(Path.of(model));
        return SparkTraining.start(() -> loaded, data, weight, plan);
    }

    /** Takes a step, and returns its report as a JSON array. Python reads NaN there too. */
    public static String step(Training<?> training) {
        StepReport report = training.step();
        return List.of(
                        report.step(),
                        report.loss(),
                        report.responders(),
                        report.waited().toNanos() / 1e9,
                        report.residual(),
                        report.relaunches(),
                        report.rows())
                .toString();
    }
}
