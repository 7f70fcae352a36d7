package io.mxbridge.spark.internal.cluster;

import java.io.Serializable;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.storage.StorageLevel;
import org.slf4j.LoggerFactory;

/**
 * Keeps each worker's data cached on an executor, as one block of an RDD: worker i's is the only element of partition
 * i. A round then sends only its task, and a lost executor costs the rebuilding of its own blocks.
 *
 * <p>Rounds read the cached blocks by {@link Handle}, and do not depend on the RDD. If they did, one lost block would
 * make Spark redo the shuffle behind it before starting any task of a round, and cancelling the round would cancel
 * that repair.
 */
@SuppressWarnings("serial") // javac holds lambdas in any package named internal to the rules for the JDK's own
final class ResidentData<D> implements AutoCloseable {
    // Data stays where it is first cached, so it pays to wait for executors that are about to join.
    private static final Duration START_UP = Duration.ofSeconds(30);
    private static final Duration REPLACEMENT = Duration.ofSeconds(10);

    private final Cluster cluster;
    private final JavaRDD<JavaSerialized<D>> cached;
    private final ExecutorService repairs = Executors.newSingleThreadExecutor(work -> {
        Thread thread = new Thread(work, "mxbridge-repair");
        thread.setDaemon(true);
        return thread;
    });
    private CompletableFuture<Void> repair = CompletableFuture.completedFuture(null);
    private Runnable cancelJob = () -> {};

    private ResidentData(JavaRDD<D> data) {
        cluster = new Cluster(data.context());
        cached = data.mapPartitions(ResidentData::onlyElement)
                .setName("mxbridge workers")
                .persist(StorageLevel.MEMORY_AND_DISK());
    }

    /** Finds a worker's data from inside a task. */
    record Handle<D>(int rdd) implements Serializable {
        @SuppressWarnings("unchecked")
        D read(int worker) {
            Object data = Cluster.cachedElement(rdd, worker);
            if (data == null) {
                throw new IllegalStateException("the data of worker " + worker + " was lost with its executor");
            }
            return ((JavaSerialized<D>) data).content();
        }
    }

    static <D> ResidentData<D> load(JavaRDD<D> data) {
        ResidentData<D> resident = new ResidentData<>(data);
        try {
            resident.awaitExecutors();
            resident.cacheMissing().get();
            return resident;
        } catch (InterruptedException interrupted) {
            resident.close();
            Thread.currentThread().interrupt();
            throw new CancellationException("interrupted while loading the workers' data");
        } catch (ExecutionException | RuntimeException failure) {
            resident.close();
            throw SparkFailures.explain(failure instanceof ExecutionException ? failure.getCause() : failure);
        }
    }

    Cluster cluster() {
        return cluster;
    }

    int count() {
        return cached.getNumPartitions();
    }

    Handle<D> handle() {
        return new Handle<>(cached.id());
    }

    /** For each worker, the executors that hold its data: none, if it was lost. */
    List<List<String>> holders() {
        return cluster.holders(cached);
    }

    /** Starts to rebuild what was lost, unless that is under way, and runs {@code next} afterwards, in the background. */
    synchronized CompletableFuture<Void> afterRepair(Runnable next) {
        if (repair.isDone()) {
            repair = CompletableFuture.runAsync(
                            () -> cluster.awaitSlots(count(), Instant.now().plus(REPLACEMENT)), repairs)
                    .thenComposeAsync(ready -> cacheMissing(), repairs);
        }
        return repair.thenRunAsync(next, repairs);
    }

    @Override
    public synchronized void close() {
        repairs.shutdownNow();
        cancelJob.run();
        Cluster.uncache(cached);
    }

    private void awaitExecutors() {
        cluster.awaitSlots(
                count(), Instant.ofEpochMilli(cached.context().startTime()).plus(START_UP));
        if (cluster.slots() < count()) {
            LoggerFactory.getLogger("io.mxbridge.spark.SparkWorkers")
                    .warn(
                            "{} workers share {} task slots, so some will queue behind stragglers",
                            count(),
                            cluster.slots());
        }
    }

    /** Caches each missing worker on the executor that has the fewest. */
    private synchronized CompletableFuture<Void> cacheMissing() {
        List<List<String>> places = new ArrayList<>(holders());
        List<Integer> missing = IntStream.range(0, count())
                .filter(worker -> places.get(worker).isEmpty())
                .boxed()
                .toList();
        List<String> executors = cluster.executors();
        for (int worker : missing) {
            executors.stream()
                    .map(List::of)
                    .min(Comparator.comparingInt(place -> Collections.frequency(places, place)))
                    .ifPresent(place -> places.set(worker, place));
        }
        CompletableFuture<Void> done = new CompletableFuture<>();
        JavaRDD<JavaSerialized<D>> pinned = cluster.placed(places).zipPartitions(cached, (index, data) -> data);
        RunningJob job = cluster.submit(pinned, missing, Iterator::hasNext, (worker, present) -> {}, failure -> {
            if (failure == null) {
                done.complete(null);
            } else {
                done.completeExceptionally(failure);
            }
        });
        cancelJob = job::cancel;
        return done;
    }

    private static <D> Iterator<JavaSerialized<D>> onlyElement(Iterator<D> partition) {
        D element = partition.hasNext() ? partition.next() : null;
        if (element == null || partition.hasNext()) {
            throw new IllegalArgumentException("each partition must hold one element, a worker's data, but one has "
                    + (element == null ? "none" : "several") + ": combine them with glom or mapPartitions");
        }
        return List.of(new JavaSerialized<>(element)).iterator();
    }
}
