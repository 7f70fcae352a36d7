package io.mxbridge.spark.ml;

import io.mxbridge.model.internal.schema.Label;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.nd4j.shade.guava.primitives.Doubles;

/** The columns that a model adds, as MLlib's evaluators read them. Each is a function of a row's raw output. */
final class OutputColumns {
    private final List<Output> outputs = new ArrayList<>();

    private record Output(String param, String name, DataType type, Function<Label, UDF1<Double, ?>> function) {}

    OutputColumns(FMParams<?> params) {
        if (params instanceof FMClassifierParams<?> classifier) {
            double threshold = classifier.getThreshold();
            add("rawPredictionCol", classifier.getRawPredictionCol(), SQLDataTypes.VectorType(), OutputColumns::logits);
            add(
                    "probabilityCol",
                    classifier.getProbabilityCol(),
                    SQLDataTypes.VectorType(),
                    OutputColumns::probabilities);
            add("predictionCol", params.getPredictionCol(), DataTypes.DoubleType, label -> classes(label, threshold));
        } else {
            add("predictionCol", params.getPredictionCol(), DataTypes.DoubleType, label -> label::prediction);
        }
    }

    /** Refuses to replace a column. */
    StructType addTo(StructType schema) {
        StructType wider = schema;
        for (Output output : outputs) {
            if (Arrays.stream(wider.fieldNames()).anyMatch(output.name::equalsIgnoreCase)) {
                throw new IllegalArgumentException(
                        "the data already has a column '" + output.name + "': give another name as " + output.param);
            }
            wider = wider.add(output.name, output.type);
        }
        return wider;
    }

    /** Puts them in place of the column of raw outputs. */
    Dataset<Row> replace(Dataset<Row> scored, String raw, Label label) {
        Dataset<Row> wider = scored;
        for (Output output : outputs) {
            wider = wider.withColumn(
                    output.name,
                    functions.udf(output.function.apply(label), output.type).apply(functions.col(raw)));
        }
        return wider.drop(raw);
    }

    private void add(String param, String name, DataType type, Function<Label, UDF1<Double, ?>> function) {
        if (!name.isEmpty()) {
            outputs.add(new Output(param, name, type, function));
        }
    }

    private static UDF1<Double, ?> logits(Label label) {
        return output -> Vectors.dense(new double[] {-label.center() - output, label.center() + output});
    }

    private static UDF1<Double, ?> probabilities(Label label) {
        return output -> {
            double positive = label.prediction(output);
            return Vectors.dense(new double[] {1 - positive, positive});
        };
    }

    /** Classes that are numbers are predicted as those, so that they can be compared with the label. Others are 0 and 1. */
    private static UDF1<Double, ?> classes(Label label, double threshold) {
        List<Double> numbers = label.classes().stream().map(Doubles::tryParse).toList();
        List<Double> values = numbers.contains(null) ? List.of(0.0, 1.0) : numbers;
        return output -> values.get(label.prediction(output) > threshold ? 1 : 0);
    }
}
