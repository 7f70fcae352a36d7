package io.mxbridge.spark.internal.cluster;

import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.SimpleFutureAction;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.Schedulable;
import org.apache.spark.scheduler.TaskScheduler;
import org.apache.spark.scheduler.TaskSetManager;
import scala.collection.JavaConverters;
import scala.collection.Seq;

/** A job of one stage that has been submitted, and may have ended. */
public record RunningJob(SparkContext context, SimpleFutureAction<?> action) {
    /** Stops all of its tasks. */
    public void cancel() {
        if (!action.isCompleted() && !context.isStopped()) {
            action.cancel();
        }
    }

    /**
     * Stops one partition's task and leaves the others running. The job then never ends by itself, and must be
     * cancelled. Spark starts a killed task again, unless its partition is marked as done first.
     */
    void abandon(int partition) {
        if (context.isStopped()) {
            return;
        }
        List<Object> ids = JavaConverters.seqAsJavaList(Cluster.<Seq<Object>>call(action, "jobIds"));
        TaskScheduler scheduler = context.taskScheduler();
        synchronized (scheduler) { // as Spark does, to touch its task sets
            taskSets(scheduler.rootPool())
                    .filter(tasks -> ids.contains(tasks.priority())) // which is its job's id
                    .toList()
                    .forEach(tasks -> {
                        tasks.markPartitionCompleted(partition);
                        JavaConverters.asJavaCollection(tasks.taskInfos().values()).stream()
                                .filter(task -> task.partitionId() == partition && task.running())
                                .forEach(task -> scheduler.killTaskAttempt(task.taskId(), false, "not needed"));
                    });
        }
    }

    private static Stream<TaskSetManager> taskSets(Schedulable pool) {
        return pool instanceof TaskSetManager tasks
                ? Stream.of(tasks)
                : pool.schedulableQueue().stream().flatMap(RunningJob::taskSets);
    }
}
