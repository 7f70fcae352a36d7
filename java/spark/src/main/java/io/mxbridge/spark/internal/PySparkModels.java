package io.mxbridge.spark.internal;

import io.mxbridge.model.FactorizationMachine;
import io.mxbridge.spark.training.SparkTraining;
import io.mxbridge.spark.training.StepReport;
import io.mxbridge.spark.training.Training;
import io.mxbridge.spark.training.TrainingPlan;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** What PySpark's gateway cannot do by itself, or only in many calls. */
public final class PySparkModels {
    private PySparkModels() {}

    public static Path path(String file) {
        return Path.of(file);
    }

    /** How many tasks the data's cluster can run at once. */
    public static int slots(Dataset<Row> data) {
        return new Cluster(data.sparkSession().sparkContext()).slots();
    }

    /** Starts to train the model in a file. */
    public static Training<FactorizationMachine> start(String model, Dataset<Row> data, TrainingPlan plan)
            throws IOException {
        FactorizationMachine loaded = FactorizationMachine.load(Path.of(model));
        return SparkTraining.start(() -> loaded, data, plan);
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
