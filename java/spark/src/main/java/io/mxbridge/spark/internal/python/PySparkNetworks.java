package io.mxbridge.spark.internal.python;

import io.mxbridge.dl4j.MxNetworks;
import io.mxbridge.spark.training.SparkTraining;
import io.mxbridge.spark.training.Training;
import io.mxbridge.spark.training.TrainingPlan;
import io.mxbridge.table.EmbeddingTable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.deeplearning4j.nn.api.Model;
import org.nd4j.shade.guava.primitives.Ints;

/** Trains a network that crosses from PySpark and back as a file. */
public final class PySparkNetworks {
    private PySparkNetworks() {}

    /** @param columns how many of the data's columns belong to each input, and then to each output */
    public static Training<Model> start(String zip, Dataset<Row> data, List<Integer> columns, TrainingPlan plan)
            throws IOException {
        Model network = MxNetworks.load(Path.of(zip));
        try {
            return SparkTraining.startOnRows(network, data, Ints.toArray(columns), plan);
        } catch (RuntimeException failure) {
            release(network);
            throw failure;
        }
    }

    public static void save(Model network, String zip) throws IOException {
        MxNetworks.save(network, Path.of(zip));
    }

    /** Returns the memory of its tables. */
    public static void release(Model network) {
        MxNetworks.tables(network).values().forEach(EmbeddingTable::close);
    }
}
