package io.mxbridge.spark.internal.dataframe;

import io.mxbridge.model.internal.schema.Schema;
import io.mxbridge.spark.internal.cluster.JavaSerialized;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;

/** The two passes of a {@link Survey}, over the fields that must be measured, the label and any weight. */
@SuppressWarnings("serial") // javac holds lambdas in any package named internal to the rules for the JDK's own
final class SurveyedColumns {
    private final StructType types;
    private final JavaRDD<InternalRow> rows;
    /** The position of each partition's first row, and the number of all, as {@link #tally} found them. */
    private final long[] starts;

    SurveyedColumns(Dataset<Row> data, List<String> names) {
        Dataset<Row> chosen = data.select(FieldColumns.find(data, names));
        types = chosen.schema();
        rows = chosen.queryExecution().toRdd().toJavaRDD();
        starts = new long[rows.getNumPartitions() + 1];
    }

    /** Adds all rows up. See {@link Tally} for the arguments. */
    Tally tally(BitSet numeric, int label, boolean classify) {
        StructType columns = types;
        List<JavaSerialized<Tally>> partitions = rows.mapPartitions(partition -> List.of(
                                new JavaSerialized<>(new Tally(numeric).add(partition, columns, label, classify)))
                        .iterator())
                .collect();
        Tally all = new Tally(numeric);
        for (int partition = 0; partition < partitions.size(); partition++) {
            all.add(partitions.get(partition).content());
            starts[partition + 1] = all.rows;
        }
        if (all.refusal != null) {
            throw new IllegalArgumentException(all.refusal + " (in row " + (all.rows + 1) + " of the data)");
        }
        return all;
    }

    /** Encodes {@code size} evenly spaced rows of those that were tallied: the ones that a local model would take. */
    List<long[]> sample(Schema schema, int size) {
        StructType columns = types;
        long[] firsts = starts;
        long count = starts[starts.length - 1];
        JavaRDD<JavaSerialized<PackedRows>> samples = rows.mapPartitionsWithIndex(
                (index, partition) -> {
                    FrameEncoder encoder = new FrameEncoder(schema, columns);
                    List<long[]> taken = new ArrayList<>();
                    long before = (firsts[index] * size + count - 1) / count;
                    for (long position = firsts[index];
                            position < firsts[index + 1] && partition.hasNext();
                            position++) {
                        InternalRow row = partition.next();
                        if (position == (before + taken.size()) * count / size) {
                            taken.add(encoder.encode(row));
                        }
                    }
                    return List.of(new JavaSerialized<>(PackedRows.of(taken))).iterator();
                },
                false);
        return samples.collect().stream()
                .flatMap(sample -> sample.content().stream())
                .toList();
    }
}
