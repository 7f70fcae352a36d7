package io.mxbridge.spark.ml;

import io.mxbridge.model.internal.cell.Spelling;
import io.mxbridge.model.internal.schema.Field;
import io.mxbridge.model.internal.schema.Schema;
import io.mxbridge.spark.internal.cluster.SparkFailures;
import io.mxbridge.spark.internal.dataframe.EncodedFrame;
import io.mxbridge.spark.internal.dataframe.FieldColumns;
import io.mxbridge.spark.internal.dataframe.Survey;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/** Which columns the params say to learn from, and how to read them. Names match in any case. */
record FeatureChoice(FMParams<?> params) {
    static void requireColumns(StructType schema, List<String> names) {
        Set<String> present = spelt(Stream.of(schema.fieldNames()));
        for (String name : names) {
            if (!present.contains(Spelling.ofName(name))) {
                throw new IllegalArgumentException(
                        "the data must have a column named '" + name + "', got " + List.of(schema.fieldNames()));
            }
        }
    }

    /** Refuses what can be seen to be wrong without a job. */
    void check(StructType schema) {
        requireColumns(schema, targets());
        List<String> features = features(schema);
        requireColumns(schema, features);
        if (features.isEmpty() || spelt(features.stream()).stream().anyMatch(spelt(targets().stream())::contains)) {
            throw new IllegalArgumentException(
                    "featureCols must be one or more columns other than " + targets() + ", got " + features);
        }
    }

    /** Measures the data for a new model. */
    Survey.Findings survey(Dataset<Row> data) {
        Survey survey = new Survey(data, features(data.schema()), params.getLabelCol())
                .numeric(List.of(params.getNumericCols()))
                .categorical(List.of(params.getCategoricalCols()))
                .multi(List.of(params.getMultiCols()), params.getMultiSeparator())
                .weight(weight());
        return (params instanceof FMClassifierParams ? survey.classify(List.of()) : survey).take();
    }

    /** Counts the rows for a model that already has its fields. */
    long countFor(Schema schema, Dataset<Row> data) {
        List<String> fields = schema.fields().stream().map(Field::name).toList();
        requireColumns(data.schema(), fields);
        if (params.isSet(params.featureCols())
                && !spelt(Stream.of(params.getFeatureCols())).equals(spelt(fields.stream()))) {
            throw new IllegalArgumentException("featureCols must be the initial model's " + fields + ", got "
                    + List.of(params.getFeatureCols()) + ": leave it unset");
        }
        long rows = SparkFailures.explained(data::count);
        if (rows == 0) {
            throw new IllegalArgumentException("the data has no rows");
        }
        return rows;
    }

    /** An earlier model may have known its label by another name. */
    JavaRDD<long[]> encode(Dataset<Row> data, Schema schema) {
        Dataset<Row> labelled =
                data.withColumn(schema.label().name(), FieldColumns.find(data, List.of(params.getLabelCol()))[0]);
        return new EncodedFrame(labelled, schema, weight()).rows();
    }

    private List<String> features(StructType schema) {
        Set<String> targets = spelt(targets().stream());
        return params.isSet(params.featureCols())
                ? List.of(params.getFeatureCols())
                : Stream.of(schema.fieldNames())
                        .filter(name -> !targets.contains(Spelling.ofName(name)))
                        .toList();
    }

    private List<String> targets() {
        return weight() == null ? List.of(params.getLabelCol()) : List.of(params.getLabelCol(), weight());
    }

    /** As in MLlib, an empty name stands for none. */
    private String weight() {
        String name = ParamValues.given(params, params.weightCol(), "");
        return name.isEmpty() ? null : name;
    }

    private static Set<String> spelt(Stream<String> names) {
        return names.map(Spelling::ofName).collect(Collectors.toSet());
    }
}
