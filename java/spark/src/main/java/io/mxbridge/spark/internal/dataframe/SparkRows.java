package io.mxbridge.spark.internal.dataframe;

import io.mxbridge.coding.internal.Matrix;
import io.mxbridge.coding.runner.RoundPolicy;
import io.mxbridge.coding.runner.Workers;
import io.mxbridge.coding.solver.internal.EncodedShard;
import io.mxbridge.coding.solver.internal.Piece;
import io.mxbridge.coding.solver.internal.RowBlock;
import io.mxbridge.coding.solver.internal.Rows;
import io.mxbridge.spark.internal.cluster.Cluster;
import io.mxbridge.spark.internal.cluster.SparkBackend;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.storage.StorageLevel;
import org.nd4j.shade.guava.collect.Iterators;
import org.nd4j.shade.guava.collect.Lists;
import scala.Tuple2;

/** A DataFrame's rows, cached in blocks where they lie. Each is encoded there, and one shuffle deals the pieces. */
@SuppressWarnings("serial") // javac holds lambdas in any package named internal to the rules for the JDK's own
public final class SparkRows implements Rows, AutoCloseable {
    private final JavaRDD<RowBlock> blocks;

    public SparkRows(Dataset<Row> data, Column features, Column label) {
        DataType featureType = data.select(features).schema().apply(0).dataType();
        DataType labelType = data.select(label).schema().apply(0).dataType();
        if (!(featureType instanceof ArrayType array && isNumber(array.elementType()))) {
            throw new IllegalArgumentException("features must be an array of numbers, got " + featureType.simpleString()
                    + ": use array(...) or vector_to_array");
        }
        if (!isNumber(labelType)) {
            throw new IllegalArgumentException("the label must be a number, got " + labelType.simpleString());
        }
        blocks = data.select(features.cast("array<double>"), label.cast("double"))
                .javaRDD()
                .map(SparkRows::values)
                .mapPartitionsWithIndex(
                        (partition, rows) -> RowBlock.cut(partition, rows).iterator(), false)
                .setName("mxbridge rows")
                .persist(StorageLevel.MEMORY_AND_DISK());
    }

    @Override
    public <R> Optional<R> reduce(Pass<R> pass, Merge<R> merge) {
        // Null stands for an empty partition.
        return Optional.ofNullable(blocks.map(pass::over)
                .fold(null, (left, right) -> left == null ? right : right == null ? left : merge.of(left, right)));
    }

    @Override
    public Workers<EncodedShard> deal(Pass<Matrix[]> encode, int workers, long checksum, RoundPolicy policy) {
        JavaRDD<EncodedShard> shards = blocks.flatMap(
                        block -> Piece.allOf(block, encode).iterator())
                .mapToPair(piece -> new Tuple2<>(piece.worker(), piece))
                .partitionBy(new HashPartitioner(workers)) // an Integer is its own hash
                .values()
                .mapPartitions(
                        pieces -> Iterators.singletonIterator(new EncodedShard(Lists.newArrayList(pieces), checksum)));
        return SparkBackend.workers(shards, policy);
    }

    @Override
    public <D> Workers<D> place(List<D> data, RoundPolicy policy) {
        return SparkBackend.workers(blocks.context(), data, policy);
    }

    @Override
    public void close() {
        Cluster.uncache(blocks);
    }

    private static boolean isNumber(DataType type) {
        return type instanceof NumericType || type instanceof BooleanType;
    }

    /** Nulls become NaN, which the solver refuses with the row's place. */
    private static double[] values(Row row) {
        List<Double> features = row.isNullAt(0) ? List.of() : row.getList(0);
        double[] values = new double[features.size() + 1];
        int column = 0;
        for (Double feature : features) {
            values[column++] = Objects.requireNonNullElse(feature, Double.NaN);
        }
        values[column] = row.isNullAt(1) ? Double.NaN : row.getDouble(1);
        return values;
    }
}
