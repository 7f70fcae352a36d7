package io.mxbridge.spark.internal.cluster;

import java.io.Serializable;
import java.lang.reflect.InvocationTargetException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.commons.lang3.function.Failable;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.apache.spark.SimpleFutureAction;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.BlockResult;
import org.apache.spark.storage.RDDBlockId;
import scala.Function0;
import scala.Function1;
import scala.Function2;
import scala.Option;
import scala.Tuple2;
import scala.collection.JavaConverters;
import scala.collection.Seq;
import scala.concurrent.ExecutionContext;
import scala.reflect.ClassTag;
import scala.runtime.BoxedUnit;
import scala.util.Try;

/** All that we need of Spark beyond its Java API: jobs that report task by task, placement, and cached blocks. */
public record Cluster(SparkContext context) {
    private static final ExecutionContext SAME_THREAD = ExecutionContext.fromExecutor(Runnable::run);

    /** What a job does with one partition. */
    public interface Work<T, R> extends Serializable {
        R apply(Iterator<T> partition);
    }

    /**
     * Starts a job on some partitions. Both callbacks run in Spark's scheduler, so they must not block.
     *
     * @param onResult gets each result, with the index of its partition
     * @param onEnd gets the reason why the job failed, or null
     */
    public <T, R> RunningJob submit(
            JavaRDD<T> rdd,
            List<Integer> partitions,
            Work<T, R> work,
            BiConsumer<Integer, R> onResult,
            Consumer<Throwable> onEnd) {
        SimpleFutureAction<BoxedUnit> job = call(
                context,
                "submitJob",
                rdd.rdd(),
                new ScalaWork<>(work),
                sequence(new ArrayList<Object>(partitions)),
                (Function2<Object, R, BoxedUnit>) (position, result) -> {
                    onResult.accept(partitions.get((Integer) position), result);
                    return BoxedUnit.UNIT;
                },
                (Function0<BoxedUnit>) () -> BoxedUnit.UNIT);
        job.onComplete(
                (Try<BoxedUnit> end) -> {
                    onEnd.accept(end.isFailure() ? end.failed().get() : null);
                    return BoxedUnit.UNIT;
                },
                SAME_THREAD);
        return new RunningJob(context, job);
    }

    /** An RDD whose partition i holds the number i, and prefers to run on the executors {@code places.get(i)}. */
    public JavaRDD<Integer> placed(List<List<String>> places) {
        List<Tuple2<Integer, Seq<String>>> partitions = IntStream.range(0, places.size())
                .mapToObj(index -> new Tuple2<>(index, sequence(places.get(index))))
                .toList();
        RDD<Integer> placed = call(context, "makeRDD", sequence(partitions), ClassTag.apply(Object.class));
        return placed.toJavaRDD();
    }

    /** The live executors, named as {@link #placed} takes them. There are none in local mode. */
    public List<String> executors() {
        BlockManager driver = context.env().blockManager();
        return names(call(driver.master(), "getPeers", driver.blockManagerId()));
    }

    /** For each partition of a cached RDD, the executors that hold it. */
    public List<List<String>> holders(JavaRDD<?> cached) {
        BlockId[] blocks = IntStream.range(0, cached.getNumPartitions())
                .mapToObj(partition -> new RDDBlockId(cached.id(), partition))
                .toArray(BlockId[]::new);
        Seq<Seq<BlockManagerId>> holders = call(context.env().blockManager().master(), "getLocations", (Object) blocks);
        return JavaConverters.seqAsJavaList(holders).stream()
                .map(Cluster::names)
                .toList();
    }

    /** In a task: the first element of a cached partition, from whichever executor has it, or null if none has. */
    public static Object cachedElement(int rdd, int partition) {
        Option<BlockResult> block =
                SparkEnv.get().blockManager().get(new RDDBlockId(rdd, partition), ClassTag.apply(Object.class));
        // Reading to the end releases the block's lock.
        return block.isEmpty() ? null : block.get().data().toList().head();
    }

    /** Drops a cached RDD, even on a thread that was interrupted, where Spark would give up half way. */
    public static void uncache(JavaRDD<?> cached) {
        Interrupts.despite(() -> {
            if (!cached.context().isStopped()) {
                cached.unpersist(false);
            }
        });
    }

    /** How many tasks can run at once. */
    public int slots() {
        return context.maxNumConcurrentTasks(context.resourceProfileManager().defaultResourceProfile());
    }

    /** Waits for executors that are still starting, until there are enough slots or the time is up. */
    public void awaitSlots(int wanted, Instant until) {
        while (!context.isLocal()
                && !context.isStopped()
                && !Thread.currentThread().isInterrupted()
                && Instant.now().isBefore(until)
                && (slots() < wanted
                        || executors().size()
                                < Cluster.<Seq<String>>call(context, "getExecutorIds")
                                        .size())) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
        }
    }

    /**
     * Calls a method that takes or returns a {@code Seq}. That name means another class in Scala 2.13, and so in Spark 4,
     * and a compiled call would link to only one of them. An immutable list is both.
     */
    @SuppressWarnings("unchecked")
    static <R> R call(Object target, String method, Object... arguments) {
        try {
            return (R) MethodUtils.invokeMethod(target, method, arguments);
        } catch (ReflectiveOperationException failure) {
            throw Failable.rethrow(failure instanceof InvocationTargetException ? failure.getCause() : failure);
        }
    }

    private static List<String> names(Seq<BlockManagerId> executors) {
        return JavaConverters.seqAsJavaList(executors).stream()
                .sorted(Comparator.comparing(BlockManagerId::executorId))
                .map(executor -> "executor_" + executor.host() + "_" + executor.executorId())
                .toList();
    }

    private static <T> Seq<T> sequence(List<T> values) {
        return JavaConverters.asScalaBuffer(values).toList();
    }

    private record ScalaWork<T, R>(Work<T, R> work)
            implements Function1<scala.collection.Iterator<T>, R>, Serializable {
        @Override
        public R apply(scala.collection.Iterator<T> partition) {
            return work.apply(JavaConverters.asJavaIterator(partition));
        }
    }
}
