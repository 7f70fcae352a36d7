package io.mxbridge.spark.internal.dataframe;

import io.mxbridge.model.internal.schema.Field;
import io.mxbridge.model.internal.schema.Schema;
import io.mxbridge.spark.internal.cluster.Cluster;
import io.mxbridge.spark.internal.cluster.JavaSerialized;
import io.mxbridge.spark.internal.cluster.SparkFailures;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.storage.StorageLevel;
import org.nd4j.shade.guava.collect.Iterators;

/** A DataFrame's rows as {@link Schema#encode} gives them, encoded where they lie whenever an RDD is computed. */
@SuppressWarnings("serial") // javac holds lambdas in any package named internal to the rules for the JDK's own
public final class EncodedFrame implements AutoCloseable {
    private static final int CELLS_IN_A_BLOCK = 1 << 14;

    private final Schema schema;
    private final StructType types;
    private final JavaRDD<InternalRow> source;
    private JavaRDD<JavaSerialized<PackedRows>> cached;

    /** Rows to learn from. One with no label fails the job that reads it. */
    public EncodedFrame(Dataset<Row> data, Schema schema) {
        List<String> names =
                new ArrayList<>(schema.fields().stream().map(Field::name).toList());
        names.add(schema.label().name());
        Dataset<Row> chosen = data.select(FieldColumns.find(data, names));
        this.schema = schema;
        types = chosen.schema();
        source = chosen.queryExecution().toRdd().toJavaRDD();
    }

    /**
     * Each row with its position in the data. Counting them takes a job, which leaves the blocks cached until this is
     * closed, so that the data is read only once.
     */
    public JavaPairRDD<long[], Long> numbered() {
        if (cached == null) {
            cached = blocks(Math.max(CELLS_IN_A_BLOCK / schema.cells(), 1))
                    .map(JavaSerialized::new)
                    .setName("mxbridge rows")
                    .persist(StorageLevel.MEMORY_AND_DISK());
        }
        return SparkFailures.explained(cached.flatMap(block -> block.content().iterator())::zipWithIndex);
    }

    /** The rows in order, in blocks of {@code rows}, of which a partition's last may be smaller. This runs no job. */
    public JavaRDD<PackedRows> blocks(int rows) {
        Schema model = schema;
        StructType columns = types;
        return source.mapPartitions(partition -> {
            Iterator<long[]> encoded = Iterators.transform(partition, new FrameEncoder(model, columns)::encode);
            return Iterators.transform(Iterators.partition(encoded, rows), PackedRows::of);
        });
    }

    @Override
    public void close() {
        if (cached != null) {
            Cluster.uncache(cached);
        }
    }
}
