package io.mxbridge.spark.internal.dataframe;

import io.mxbridge.model.internal.schema.Schema;
import io.mxbridge.spark.internal.cluster.Cluster;
import io.mxbridge.spark.internal.cluster.JavaSerialized;
import io.mxbridge.spark.internal.cluster.SparkFailures;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.storage.StorageLevel;
import org.nd4j.shade.guava.collect.Iterators;
import org.nd4j.shade.guava.collect.ObjectArrays;

/** A DataFrame's rows as {@link Schema#encode} gives them, encoded where they lie whenever an RDD is computed. */
@SuppressWarnings("serial") // javac holds lambdas in any package named internal to the rules for the JDK's own
public final class EncodedFrame implements AutoCloseable {
    private static final int ROWS_IN_A_BLOCK = 512;

    private final JavaRDD<long[]> rows;
    private JavaRDD<JavaSerialized<PackedRows>> blocks;

    /**
     * Rows to learn from. One with no label, or with a bad weight, fails the job that reads it.
     *
     * @param weight the name of the weights' column, or null
     */
    public EncodedFrame(Dataset<Row> data, Schema schema, String weight) {
        Column[] targets = FieldColumns.find(
                data,
                Stream.concat(Stream.of(schema.label().name()), Stream.ofNullable(weight))
                        .toList());
        Dataset<Row> chosen = data.select(ObjectArrays.concat(FieldColumns.find(data, schema), targets, Column.class));
        StructType types = chosen.schema();
        rows = chosen.queryExecution()
                .toRdd()
                .toJavaRDD()
                .mapPartitions(partition -> Iterators.transform(partition, new FrameEncoder(schema, types)::encode));
    }

    /** The rows in order. */
    public JavaRDD<long[]> rows() {
        return rows;
    }

    /**
     * Each row with its position in the data. Counting them takes a job, which leaves them cached as {@link PackedRows}
     * until this is closed, so that the data is read only once.
     */
    public JavaPairRDD<long[], Long> numbered() {
        if (blocks == null) {
            blocks = rows.mapPartitions(partition -> Iterators.partition(partition, ROWS_IN_A_BLOCK))
                    .map(block -> new JavaSerialized<>(PackedRows.of(block)))
                    .setName("mxbridge rows")
                    .persist(StorageLevel.MEMORY_AND_DISK());
            SparkFailures.explained(blocks::count); // zipWithIndex would leave the last partition for later
        }
        return SparkFailures.explained(blocks.flatMap(block -> block.content().iterator())::zipWithIndex);
    }

    @Override
    public void close() {
        if (blocks != null) {
            Cluster.uncache(blocks);
        }
    }
}
