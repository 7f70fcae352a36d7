package io.mxbridge.spark.ml.internal.data;

import io.mxbridge.model.internal.ModelHeader;
import io.mxbridge.model.internal.batch.Batch;
import io.mxbridge.model.internal.batch.SparseRows;
import io.mxbridge.spark.internal.cluster.Blocks;
import io.mxbridge.spark.internal.cluster.Bytes;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.api.java.JavaRDD;
import org.nd4j.shade.guava.collect.Iterators;
import scala.Tuple2;

/**
 * One worker's {@link Slice} of every batch. They lie in blocks of a few megabytes on the executor that holds this
 * object, so they may spill to its disk, and a task that Spark runs elsewhere fetches only what it needs.
 *
 * <p>Worker {@code w} is a copy of shard {@code w / replicas}.
 *
 * @param starts the first batch of each block
 */
@SuppressWarnings("serial") // javac holds lambdas in any package named internal to the rules for the JDK's own
public record ShardData(Blocks blocks, int worker, int workers, List<Integer> starts) implements Serializable {
    private static final int BLOCK_BYTES = 8 << 20;

    /** An RDD whose partition {@code w} has worker {@code w}'s data. It shuffles each key's entries to its shard. */
    public static JavaRDD<ShardData> distribute(
            JavaRDD<BatchShuffle.BatchRows> dealt, ModelHeader model, int shards, int replicas, Blocks blocks) {
        int workers = shards * replicas;
        return Bytes.shuffle(dealt.flatMapToPair(drawn -> slices(drawn, model, shards, replicas)), workers)
                .values()
                .mapPartitionsWithIndex(
                        (worker, slices) -> Iterators.singletonIterator(keep(slices, blocks, worker, workers)), false);
    }

    /** Reads slices, and keeps the block of the last one at hand. */
    public static final class Reader {
        private int first;
        private List<byte[]> slices = List.of();

        public Slice read(ShardData data, int batch) {
            if (batch < first || batch >= first + slices.size()) {
                int found = Collections.binarySearch(data.starts, batch);
                int block = found < 0 ? -found - 2 : found;
                slices = data.blocks
                        .getAll(block * data.workers + data.worker)
                        .orElseThrow(() -> new IllegalStateException(
                                "the rows of worker " + data.worker + " were lost with its executor"));
                first = data.starts.get(block);
            }
            return Bytes.read(slices.get(batch - first), Slice.class);
        }
    }

    private static Iterator<Tuple2<Long, byte[]>> slices(
            BatchShuffle.BatchRows drawn, ModelHeader model, int shards, int replicas) {
        Batch batch = Batch.of(model.schema(), drawn.rows());
        List<SparseRows> shares = batch.features().split(shards);
        List<Tuple2<Long, byte[]>> addressed = new ArrayList<>();
        for (int shard = 0; shard < shards; shard++) {
            boolean labelled = shard == drawn.batch() % shards;
            byte[] slice = Bytes.of(new Slice(
                    drawn.digest(),
                    shares.get(shard),
                    labelled ? model.objective().targets(batch) : null));
            for (int replica = 0; replica < replicas; replica++) {
                addressed.add(Bytes.to(shard * replicas + replica, drawn.batch(), slice));
            }
        }
        return addressed.iterator();
    }

    private static ShardData keep(Iterator<byte[]> slices, Blocks blocks, int worker, int workers) {
        List<Integer> starts = new ArrayList<>();
        for (int batch = 0; slices.hasNext(); ) {
            List<byte[]> block = new ArrayList<>();
            for (long bytes = 0; bytes < BLOCK_BYTES && slices.hasNext(); ) {
                block.add(slices.next());
                bytes += block.get(block.size() - 1).length;
            }
            blocks.put(Math.addExact(Math.multiplyExact(starts.size(), workers), worker), block.iterator());
            starts.add(batch);
            batch += block.size();
        }
        return new ShardData(blocks, worker, workers, starts);
    }
}
