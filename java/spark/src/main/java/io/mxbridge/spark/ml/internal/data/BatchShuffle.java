package io.mxbridge.spark.ml.internal.data;

import io.mxbridge.internal.SplitMix64;
import io.mxbridge.model.internal.schema.Schema;
import io.mxbridge.spark.internal.cluster.Bytes;
import io.mxbridge.spark.internal.cluster.SparkFailures;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.nd4j.shade.guava.collect.Iterators;
import org.nd4j.shade.guava.math.Stats;
import scala.Tuple2;

/**
 * Deals encoded rows into random batches, in one shuffle.
 *
 * <p>Each row draws a ticket, and the batches are equal ranges of tickets, so their sizes vary a little. A ticket is a
 * hash of the row, its partition and the number of equal rows before it there. It does not depend on the order of the rows,
 * which Spark does not keep when it computes a lost partition again.
 *
 * @param perGroup how many batches travel together and are put in order by one task
 */
@SuppressWarnings("serial") // javac holds lambdas in any package named internal to the rules for the JDK's own
public record BatchShuffle(int batches, int perGroup, long seed) implements Serializable {
    private static final long GROUP_BYTES = 16 << 20;
    /** What a task's unfinished blocks may hold between them. */
    private static final int WAITING_BYTES = 16 << 20;

    private static final int LARGEST_BLOCK = 256 << 10;
    private static final int ROWS_MEASURED = 1000;

    /** A batch's rows, and the sum of their tickets, by which two computations of it can be compared. */
    public record BatchRows(int batch, List<long[]> rows, long digest) {}

    /** For about {@code batchSize} of these {@code count} rows in a batch. */
    public static BatchShuffle of(JavaRDD<long[]> rows, long count, Schema schema, int batchSize, long seed) {
        long batches = (count + batchSize - 1) / batchSize;
        if (batches > 1 << 21) {
            throw new IllegalArgumentException("an epoch has at most 2^21 steps, got " + batches + ": raise batchSize");
        }
        double cells = schema.hasBags()
                ? Stats.meanOf(SparkFailures.explained(
                        () -> rows.map(row -> row.length).take(ROWS_MEASURED)))
                : schema.cells();
        return new BatchShuffle((int) batches, (int) Math.max(GROUP_BYTES / (cells * Long.BYTES * batchSize), 1), seed);
    }

    /** The batches, of which each partition has a run. */
    public JavaRDD<BatchRows> deal(JavaRDD<long[]> rows) {
        JavaRDD<Tuple2<Long, byte[]>> blocks = rows.mapPartitionsWithIndex(this::blocks, false);
        return Bytes.shuffle(JavaPairRDD.fromJavaRDD(blocks), groups()).mapPartitionsWithIndex(this::dealt, false);
    }

    private int groups() {
        return (batches + perGroup - 1) / perGroup;
    }

    private int batchOf(long ticket) {
        return (int) Math.multiplyHigh(ticket, 2L * batches);
    }

    private Iterator<Tuple2<Long, byte[]>> blocks(int partition, Iterator<long[]> rows) {
        RepeatCounter repeats = new RepeatCounter();
        long salt = SplitMix64.of(SplitMix64.of(seed) + partition);
        ShuffleBlock[] open = new ShuffleBlock[groups()];
        int room = Math.min(WAITING_BYTES / open.length, LARGEST_BLOCK);
        Iterator<Tuple2<Long, byte[]>> full = Iterators.transform(rows, row -> {
            long hash = hash(row, salt);
            long ticket = SplitMix64.of(hash + repeats.count(hash) * SplitMix64.GOLDEN) >>> 1;
            int group = batchOf(ticket) / perGroup;
            Tuple2<Long, byte[]> finished = null;
            if (open[group] == null || !open[group].fits(row)) {
                finished = addressed(group, open[group]);
                open[group] = new ShuffleBlock(room, row);
            }
            open[group].add(ticket, row);
            return finished;
        });
        Iterator<Tuple2<Long, byte[]>> rest =
                Iterators.transform(IntStream.range(0, open.length).iterator(), group -> addressed(group, open[group]));
        return Iterators.filter(Iterators.concat(full, rest), block -> block != null);
    }

    private static Tuple2<Long, byte[]> addressed(int group, ShuffleBlock block) {
        return block == null ? null : Bytes.to(group, 0, block.bytes());
    }

    private Iterator<BatchRows> dealt(int group, Iterator<Tuple2<Long, byte[]>> blocks) {
        ShuffleBlock.InOrder sorted = new ShuffleBlock.InOrder(Iterators.transform(blocks, Tuple2::_2));
        return Iterators.transform(
                IntStream.range(group * perGroup, Math.min((group + 1) * perGroup, batches))
                        .iterator(),
                batch -> {
                    List<long[]> rows = new ArrayList<>();
                    long digest = 0;
                    while (sorted.hasNext() && batchOf(sorted.ticket()) == batch) {
                        digest += sorted.ticket();
                        rows.add(sorted.next());
                    }
                    return new BatchRows(batch, rows, digest);
                });
    }

    /** A hash of a row's cells. */
    public static long hash(long[] row, long salt) {
        long hash = salt;
        for (long cell : row) {
            hash = (hash ^ cell) * SplitMix64.GOLDEN;
            hash ^= hash >>> 32;
        }
        return SplitMix64.of(hash);
    }
}
