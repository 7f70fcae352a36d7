package io.mxbridge.spark.internal.cluster;

import org.apache.spark.SimpleFutureAction;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.TaskInfo;
import org.apache.spark.scheduler.TaskScheduler;
import org.apache.spark.scheduler.TaskSetManager;
import scala.collection.JavaConverters;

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
        TaskScheduler scheduler = context.taskScheduler();
        synchronized (scheduler) { // as Spark does, to touch its task sets
            for (TaskSetManager tasks :
                    JavaConverters.seqAsJavaList(scheduler.rootPool().getSortedTaskSetQueue())) {
                if (action.jobIds().contains(tasks.priority())) { // a task set's priority is its job's id
                    tasks.markPartitionCompleted(partition);
                    for (TaskInfo task :
                            JavaConverters.asJavaIterable(tasks.taskInfos().values())) {
                        if (task.partitionId() == partition && task.running()) {
                            scheduler.killTaskAttempt(task.taskId(), false, "another copy has answered");
                        }
                    }
                }
            }
        }
    }
}
