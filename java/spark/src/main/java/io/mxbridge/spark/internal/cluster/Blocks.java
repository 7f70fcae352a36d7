package io.mxbridge.spark.internal.cluster;

import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.storage.BlockResult;
import org.apache.spark.storage.RDDBlockId;
import org.apache.spark.storage.StorageLevel;
import org.nd4j.shade.guava.collect.Lists;
import scala.Option;
import scala.collection.JavaConverters;
import scala.reflect.ClassTag;

/**
 * Numbered runs of bytes that tasks leave on their executors, and that any task or the driver can read.
 *
 * <p>They pass for the cached partitions of an RDD that is never computed. So Spark spills, copies and fetches them, keeps
 * their executors under dynamic allocation, and drops them once the driver no longer refers to this object.
 */
public final class Blocks implements Serializable {
    private static final long serialVersionUID = 1L;

    private final transient JavaRDD<?> owner;
    private final int rdd;
    private final StorageLevel level;

    public Blocks(JavaSparkContext context, String name, StorageLevel level) {
        owner = context.emptyRDD().setName(name).persist(level);
        rdd = owner.id();
        this.level = level;
    }

    /** In a task: stores a block, unless this executor has one of that number. */
    public void put(int number, Iterator<byte[]> pieces) {
        SparkEnv.get()
                .blockManager()
                .putIterator(
                        new RDDBlockId(rdd, number),
                        JavaConverters.asScalaIterator(pieces),
                        level,
                        true,
                        ClassTag.apply(byte[].class));
    }

    /** In a task: stores a block under a number that no other attempt of any task has, and returns that. */
    public int add(Iterator<byte[]> pieces) {
        int number = (int) (TaskContext.get().taskAttemptId() & Integer.MAX_VALUE);
        put(number, pieces);
        return number;
    }

    /** A block's pieces, unless every copy was lost. Reading to the end releases its lock. */
    @SuppressWarnings("unchecked")
    public Optional<Iterator<byte[]>> get(int number) {
        Option<BlockResult> block =
                SparkEnv.get().blockManager().get(new RDDBlockId(rdd, number), ClassTag.apply(byte[].class));
        return block.isEmpty()
                ? Optional.empty()
                : Optional.of((Iterator<byte[]>)
                        (Iterator<?>) JavaConverters.asJavaIterator(block.get().data()));
    }

    /** The same for a block that fits the heap. */
    public Optional<List<byte[]>> getAll(int number) {
        return get(number).map(Lists::newArrayList);
    }

    /** On the driver: drops them all. */
    public void delete() {
        Cluster.uncache(owner);
    }
}
