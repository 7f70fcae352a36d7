package io.mxbridge.spark.ml.internal.score;

import io.mxbridge.internal.shard.Shard;
import io.mxbridge.model.internal.ModelEngine;
import io.mxbridge.model.internal.batch.Batch;
import io.mxbridge.model.internal.batch.SparseRows;
import io.mxbridge.model.internal.exchange.Outputs;
import io.mxbridge.model.internal.schema.Schema;
import io.mxbridge.spark.internal.cluster.Bytes;
import io.mxbridge.spark.internal.dataframe.FieldColumns;
import io.mxbridge.spark.ml.internal.data.BatchShuffle;
import io.mxbridge.spark.ml.internal.data.PackedOutputs;
import io.mxbridge.spark.ml.internal.store.ShardedModel;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.TaskCompletionListener;
import org.nd4j.shade.guava.collect.Iterators;
import scala.Tuple2;

/**
 * Scores rows in two shuffles: blocks of their entries go to the shards, and the shards' outputs come back. No process
 * holds more than the shards of its running tasks.
 *
 * <p>The rows themselves ride along with one shard's entries. To read the data a second time instead would need it to
 * come in the same order, which Spark does not promise.
 */
@SuppressWarnings("serial") // javac holds lambdas in any package named internal to the rules for the JDK's own
record ScoringJoin(ShardedModel model, int shards) implements Serializable {
    private static final int BLOCK_ROWS = 2048;

    /** The rows are null for all shards but one. */
    private record Question(int partition, long block, long digest, SparseRows features, byte[] rows)
            implements Serializable {}

    private record Response(PackedOutputs outputs, byte[] rows) implements Serializable {}

    /** Replaces the last column, a struct of the model's fields, by its raw outputs. Partitions and order stay. */
    Dataset<Row> outputs(Dataset<Row> data) {
        JavaRDD<Row> rows = data.javaRDD();
        JavaRDD<Tuple2<Long, byte[]>> questions = rows.mapPartitionsWithIndex(this::ask, false);
        JavaRDD<Tuple2<Long, byte[]>> responses = Bytes.shuffle(JavaPairRDD.fromJavaRDD(questions), shards)
                .values()
                .mapPartitionsWithIndex(this::respond, false);
        JavaRDD<Row> scored = Bytes.shuffle(JavaPairRDD.fromJavaRDD(responses), rows.getNumPartitions())
                .values()
                .mapPartitions(
                        all -> Iterators.concat(Iterators.transform(Iterators.partition(all, shards), this::join)));
        StructField[] columns = data.schema().fields().clone();
        columns[columns.length - 1] =
                DataTypes.createStructField(columns[columns.length - 1].name(), DataTypes.DoubleType, false);
        return data.sparkSession().createDataFrame(scored, new StructType(columns));
    }

    private Iterator<Tuple2<Long, byte[]>> ask(int partition, Iterator<Row> rows) {
        AtomicLong blocks = new AtomicLong();
        return Iterators.concat(Iterators.transform(
                Iterators.partition(rows, BLOCK_ROWS), block -> ask(partition, blocks.getAndIncrement(), block)));
    }

    private Iterator<Tuple2<Long, byte[]>> ask(int partition, long block, List<Row> rows) {
        Schema schema = model.header().schema();
        List<long[]> encoded = new ArrayList<>();
        Object[][] values = new Object[rows.size()][];
        long digest = 0;
        for (Row row : rows) {
            Row fields = row.getStruct(row.size() - 1);
            long[] cells = schema.encode(FieldColumns.fieldValues(fields), null);
            values[encoded.size()] = Arrays.copyOf(FieldColumns.values(row, row.size() - 1), row.size());
            encoded.add(cells);
            digest = BatchShuffle.hash(cells, digest);
        }
        List<SparseRows> shares = Batch.of(schema, encoded).features().split(shards);
        List<Tuple2<Long, byte[]>> questions = new ArrayList<>();
        for (int shard = 0; shard < shards; shard++) {
            byte[] carried = (partition + block) % shards == shard ? Bytes.of(values) : null;
            questions.add(
                    Bytes.to(shard, 0, Bytes.of(new Question(partition, block, digest, shares.get(shard), carried))));
        }
        return questions.iterator();
    }

    private Iterator<Tuple2<Long, byte[]>> respond(int shard, Iterator<byte[]> questions) throws IOException {
        if (!questions.hasNext()) {
            return Collections.emptyIterator();
        }
        ModelEngine engine = model.open(new Shard(shard, shards));
        TaskContext.get().addTaskCompletionListener((TaskCompletionListener) ended -> engine.close());
        return Iterators.transform(questions, bytes -> {
            Question asked = Bytes.read(bytes, Question.class);
            Response response =
                    new Response(PackedOutputs.of(asked.digest, engine.outputs(asked.features)), asked.rows);
            return Bytes.to(asked.partition, asked.block * shards + shard, Bytes.of(response));
        });
    }

    /** Takes each shard's response to one block. */
    private Iterator<Row> join(List<byte[]> block) {
        List<Response> responses =
                block.stream().map(bytes -> Bytes.read(bytes, Response.class)).toList();
        Outputs total = PackedOutputs.sum(
                responses.get(0).outputs.digest(),
                responses.stream().map(Response::outputs).iterator());
        Object[][] rows = responses.stream()
                .filter(response -> response.rows != null)
                .map(response -> Bytes.read(response.rows, Object[][].class))
                .findAny()
                .orElseThrow();
        return IntStream.range(0, rows.length)
                .mapToObj(row -> {
                    rows[row][rows[row].length - 1] = total.output(row);
                    return RowFactory.create(rows[row]);
                })
                .iterator();
    }
}
