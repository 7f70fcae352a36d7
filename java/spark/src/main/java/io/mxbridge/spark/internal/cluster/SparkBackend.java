package io.mxbridge.spark.internal.cluster;

import io.mxbridge.coding.internal.Limits;
import io.mxbridge.coding.runner.Backend;
import io.mxbridge.coding.runner.RoundPolicy;
import io.mxbridge.coding.runner.Task;
import io.mxbridge.coding.runner.Worker;
import io.mxbridge.coding.runner.Workers;
import java.io.Serializable;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;

/** Runs each launch as a Spark job of one stage, whose tasks go where their workers' data is cached. */
public final class SparkBackend<D> implements Backend<D> {
    private final ResidentData<D> data;

    private SparkBackend(ResidentData<D> data) {
        this.data = data;
    }

    /** Makes a worker of each partition, and returns once all are cached. */
    public static <D> Workers<D> workers(JavaRDD<D> data, RoundPolicy policy) {
        Limits.checkWorkers(data.getNumPartitions());
        return Workers.on(new SparkBackend<>(ResidentData.load(data)), policy);
    }

    /** Makes a worker of each element of a list on the driver. */
    @SuppressWarnings("serial") // javac holds lambdas in any package named internal to the rules for the JDK's own
    public static <D> Workers<D> workers(SparkContext context, List<D> data, RoundPolicy policy) {
        List<JavaSerialized<D>> wrapped = data.stream().map(JavaSerialized::new).toList();
        return workers(
                JavaSparkContext.fromSparkContext(context)
                        .parallelize(wrapped, data.size())
                        .map(JavaSerialized::content),
                policy);
    }

    @Override
    public int count() {
        return data.count();
    }

    @Override
    public <R> Launched launch(BitSet workers, boolean again, Task<D, R> task, Listener<R> listener) {
        Launch<R> launch = new Launch<>(workers, task, listener);
        launch.start(workers.stream().boxed().toList(), again);
        return launch;
    }

    @Override
    public void close() {
        data.close();
    }

    /** The jobs of one launch: one at once, and a later one for any workers whose data must be rebuilt first. */
    private final class Launch<R> implements Launched {
        private final BitSet wanted;
        private final Listener<R> listener;
        private final Map<RunningJob, Set<Integer>> runningByJob = new HashMap<>();
        private Task<D, R> task;

        Launch(BitSet workers, Task<D, R> task, Listener<R> listener) {
            this.wanted = (BitSet) workers.clone();
            this.task = task;
            this.listener = listener;
        }

        synchronized void start(List<Integer> asked, boolean elsewhere) {
            List<Integer> workers = asked.stream().filter(wanted::get).toList();
            if (workers.isEmpty()) {
                return;
            }
            List<List<String>> holders = data.holders();
            List<Integer> lost = workers.stream()
                    .filter(worker -> holders.get(worker).isEmpty())
                    .toList();
            List<Integer> ready =
                    workers.stream().filter(worker -> !lost.contains(worker)).toList();
            if (!ready.isEmpty()) {
                submit(ready, elsewhere ? otherThan(holders) : holders);
            }
            if (!lost.isEmpty()) {
                data.afterRepair(() -> start(lost, false)).exceptionally(failure -> {
                    lost.forEach(worker -> listener.failed(worker, failure));
                    return null;
                });
            }
        }

        @Override
        public synchronized void cancel(BitSet workers) {
            wanted.andNot(workers);
            if (wanted.isEmpty()) {
                task = null; // a repair may hold this launch for long, and the task holds a step's weights
            }
            runningByJob.forEach((job, running) -> {
                if (running.stream().noneMatch(wanted::get)) {
                    job.cancel();
                } else {
                    running.stream().filter(workers::get).forEach(job::abandon);
                }
            });
        }

        private void submit(List<Integer> workers, List<List<String>> places) {
            Set<Integer> running = ConcurrentHashMap.newKeySet();
            running.addAll(workers);
            Cluster cluster = data.cluster();
            RunningJob job = cluster.submit(
                    cluster.placed(places),
                    workers,
                    new Attempt<>(task, data.handle()),
                    (worker, outcome) -> {
                        running.remove(worker);
                        outcome.content().tell(listener, worker);
                    },
                    failure -> running.forEach(worker -> listener.failed(worker, failure)));
            runningByJob.put(job, running);
        }

        private List<List<String>> otherThan(List<List<String>> holders) {
            List<String> executors = data.cluster().executors();
            return holders.stream()
                    .map(slow -> executors.stream()
                            .filter(executor -> !slow.contains(executor))
                            .toList())
                    .toList();
        }
    }

    /** Returns a failure as a value, because Spark aborts the whole job once one of its tasks keeps throwing. */
    private record Attempt<D, R>(Task<D, R> task, ResidentData.Handle<D> data)
            implements Cluster.Work<Integer, JavaSerialized<Outcome<R>>> {
        @Override
        public JavaSerialized<Outcome<R>> apply(Iterator<Integer> partition) {
            return new JavaSerialized<>(run(partition.next()));
        }

        private Outcome<R> run(int index) {
            try {
                return new Outcome<>(task.run(new ExecutorWorker<>(index, data.read(index), TaskContext.get())), null);
            } catch (Exception failure) {
                return new Outcome<>(null, failure);
            }
        }
    }

    private record Outcome<R>(R answer, Exception failure) implements Serializable {
        void tell(Listener<R> listener, int worker) {
            if (failure == null) {
                listener.answered(worker, answer);
            } else {
                listener.failed(worker, failure);
            }
        }
    }

    private record ExecutorWorker<D>(int index, D data, TaskContext context) implements Worker<D> {
        @Override
        public int restarts() {
            return context.attemptNumber();
        }

        @Override
        public boolean isCancelled() {
            return context.isInterrupted();
        }
    }
}
