package io.mxbridge.spark.internal.cluster;

import java.util.function.Supplier;

/** Finds a user's mistake under the layers that Spark wraps round a failed task. */
public final class SparkFailures {
    private SparkFailures() {}

    /** Returns the result of some jobs, or throws what {@link #explain} makes of their failure. */
    public static <T> T explained(Supplier<T> jobs) {
        try {
            return jobs.get();
        } catch (Exception failure) { // SparkException is checked, but not declared
            throw explain(failure);
        }
    }

    /** What to throw for a failed job: a plain refusal if a task refused its input, and otherwise Spark's account. */
    public static RuntimeException explain(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof IllegalArgumentException) {
                return new IllegalArgumentException(cause.getMessage(), failure);
            }
        }
        return failure instanceof RuntimeException unchecked ? unchecked : new RuntimeException(failure);
    }
}
