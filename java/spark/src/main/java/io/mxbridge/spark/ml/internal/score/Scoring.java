package io.mxbridge.spark.ml.internal.score;

import io.mxbridge.internal.shard.Shard;
import io.mxbridge.model.internal.ModelEngine;
import io.mxbridge.model.internal.batch.Batch;
import io.mxbridge.spark.internal.dataframe.FieldColumns;
import io.mxbridge.spark.internal.scoring.ShippedModel;
import io.mxbridge.spark.ml.internal.store.ScratchFolder;
import io.mxbridge.spark.ml.internal.store.ShardedModel;
import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.List;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;

/** The two ways to give a DataFrame a column of a model's raw outputs: send the model to the rows, or the rows to it. */
public final class Scoring implements Serializable {
    private static final long serialVersionUID = 1L;

    private final ShardedModel model;
    private transient ShippedModel shipped;

    public Scoring(ShardedModel model) {
        this.model = model;
    }

    public ShardedModel model() {
        return model;
    }

    /** For a small model. It needs no shuffle. */
    public Dataset<Row> byBroadcast(Dataset<Row> data, String column) {
        UDF1<Row, Double> output = new RawOutput(shipped(data.sparkSession().sparkContext()));
        return data.withColumn(
                column,
                functions.udf(output, DataTypes.DoubleType).withName("mxbridge").apply(fields(data)));
    }

    /** For a model of any size, which is loaded as so many shards. */
    public Dataset<Row> byJoin(Dataset<Row> data, String column, int shards) {
        if (data.isStreaming()) {
            throw new IllegalArgumentException("a stream needs a model of at most maxBroadcastBytes, got "
                    + model.bytes() + " bytes: raise that, or call transform in foreachBatch");
        }
        return new ScoringJoin(model, shards).outputs(data.withColumn(column, fields(data)));
    }

    private Column fields(Dataset<Row> data) {
        return functions.struct(FieldColumns.find(data, model.header().schema()));
    }

    private synchronized ShippedModel shipped(SparkContext context) {
        if (shipped == null) {
            try (ScratchFolder scratch = new ScratchFolder()) {
                try (ModelEngine whole = model.open(new Shard(0, 1))) {
                    whole.save(scratch.file(0));
                }
                try (InputStream file = Files.newInputStream(scratch.file(0))) {
                    shipped = ShippedModel.ship(file, "the model", context);
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return shipped;
    }

    private record RawOutput(ShippedModel model) implements UDF1<Row, Double> {
        @Override
        public Double call(Row fields) throws IOException {
            ModelEngine engine = model.get().engine();
            long[] row = engine.schema().encode(FieldColumns.fieldValues(fields), null);
            return engine.outputs(Batch.of(engine.schema(), List.of(row)).features())
                    .output(0);
        }
    }
}
