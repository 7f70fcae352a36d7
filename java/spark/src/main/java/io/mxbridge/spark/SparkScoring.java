package io.mxbridge.spark;

import io.mxbridge.model.internal.Machine;
import io.mxbridge.spark.internal.FieldColumns;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;

/** Scores a DataFrame with a factorization machine, where its rows lie. */
public final class SparkScoring {
    private SparkScoring() {}

    /**
     * Adds a column of predicted numbers, or of the positive class's probabilities. Each executor loads the model once,
     * off its heap.
     *
     * @param model a model file on the driver. It is copied at once, so it may then change or go
     * @throws IllegalArgumentException if the data lacks a field of the model, or already has such a column
     */
    public static Dataset<Row> predict(Path model, Dataset<Row> data, String column) throws IOException {
        if (Arrays.stream(data.columns()).anyMatch(column::equalsIgnoreCase)) {
            throw new IllegalArgumentException(
                    "the data already has a column '" + column + "': name another for the predictions");
        }
        ShippedModel shipped = ShippedModel.ship(model, data.sparkSession().sparkContext());
        Column fields = functions.struct(FieldColumns.find(data, shipped.get().fields()));
        return data.withColumn(
                column,
                functions
                        .udf(new Scorer(shipped), DataTypes.DoubleType)
                        .withName("mxbridge")
                        .apply(fields));
    }

    private record Scorer(ShippedModel model) implements UDF1<Row, Double> {
        @Override
        public Double call(Row row) throws IOException {
            Machine machine = model.get().engine();
            return machine.predict(machine.schema().encode(FieldColumns.values(row, row.size()), null))[0];
        }
    }
}
