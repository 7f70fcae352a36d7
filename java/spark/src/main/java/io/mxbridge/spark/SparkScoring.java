package io.mxbridge.spark;

import io.mxbridge.model.internal.ModelEngine;
import io.mxbridge.spark.internal.dataframe.FieldColumns;
import io.mxbridge.spark.internal.scoring.HadoopFiles;
import io.mxbridge.spark.internal.scoring.ShippedModel;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.expressions.UserDefinedFunction;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;

/** Scores a DataFrame with a factorization machine, where its rows lie. */
public final class SparkScoring {
    private SparkScoring() {}

    /**
     * Adds a column of predicted numbers, or of the positive class's probabilities. Each executor loads the model once,
     * off its heap, and every copy is released once no DataFrame refers to it.
     *
     * @param model a model file on the driver. It is copied at once, so it may then change or go
     * @throws IllegalArgumentException if the data lacks a field of the model, has it in another shape, or already has such a column
     */
    public static Dataset<Row> predict(Path model, Dataset<Row> data, String column) throws IOException {
        try (InputStream contents = Files.newInputStream(model)) {
            return predict(contents, model.toString(), data, column);
        }
    }

    /**
     * As {@link #predict(Path, Dataset, String)}, with a model that the driver reads through Hadoop.
     *
     * @param model a path as {@code spark.read} takes it, such as {@code hdfs:///models/clicks.model}
     */
    public static Dataset<Row> predict(String model, Dataset<Row> data, String column) throws IOException {
        try (InputStream contents = HadoopFiles.open(model, data.sparkSession())) {
            return predict(contents, model, data, column);
        }
    }

    private static Dataset<Row> predict(InputStream model, String name, Dataset<Row> data, String column)
            throws IOException {
        if (Arrays.stream(data.columns()).anyMatch(column::equalsIgnoreCase)) {
            throw new IllegalArgumentException(
                    "the data already has a column '" + column + "': name another for the predictions");
        }
        ShippedModel shipped =
                ShippedModel.ship(model, name, data.sparkSession().sparkContext());
        Column fields = functions.struct(FieldColumns.find(data, shipped.schema()));
        UserDefinedFunction score = functions.udf(new Scorer(shipped), DataTypes.DoubleType);
        return data.withColumn(column, score.withName("mxbridge").apply(fields));
    }

    private record Scorer(ShippedModel model) implements UDF1<Row, Double> {
        @Override
        public Double call(Row row) throws IOException {
            ModelEngine engine = model.get().engine();
            return engine.predict(List.of(engine.schema().encode(FieldColumns.fieldValues(row), null)))[0];
        }
    }
}
