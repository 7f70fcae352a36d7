package io.mxbridge.spark.internal.cluster;

import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.JobFailed;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerJobEnd;
import org.apache.spark.scheduler.SparkListenerJobStart;

/**
 * Notices when a user cancels a job that this thread starts, as a notebook's stop button does. A round takes that for a
 * failure and tries again, so a loop of rounds has to ask.
 */
public final class JobCancellations extends SparkListener implements AutoCloseable {
    private static final String PROPERTY = "mxbridge.watcher";
    /** Spark tells the reason only in words. Rounds cancel their own jobs with none. */
    private static final Pattern BY_A_USER = Pattern.compile("cancelled.*(job group|job tag|all jobs|Web UI)");

    private final String id = UUID.randomUUID().toString();
    private final Set<Integer> jobs = ConcurrentHashMap.newKeySet();
    private final SparkContext context;
    private volatile String reason;

    public JobCancellations(SparkContext context) {
        this.context = context;
        context.setLocalProperty(PROPERTY, id);
        context.addSparkListener(this);
    }

    /** Throws if a job was cancelled. */
    public void check() {
        if (reason != null) {
            throw new CancellationException(reason);
        }
    }

    @Override
    public void onJobStart(SparkListenerJobStart start) {
        if (start.properties() != null && id.equals(start.properties().getProperty(PROPERTY))) {
            jobs.add(start.jobId());
        }
    }

    @Override
    public void onJobEnd(SparkListenerJobEnd end) {
        if (jobs.remove(end.jobId()) && end.jobResult() instanceof JobFailed failed) {
            String message = String.valueOf(failed.exception().getMessage());
            if (BY_A_USER.matcher(message).find()) {
                reason = message;
            }
        }
    }

    @Override
    public void close() {
        context.setLocalProperty(PROPERTY, null);
        Interrupts.despite(() -> context.removeSparkListener(this));
    }
}
