package io.mxbridge.spark.ml.internal.store;

import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.UUID;
import org.apache.spark.api.java.JavaSparkContext;

/** Keeps the files of one state of a model, where any executor can read them. */
public interface ShardStore extends Serializable {
    /** A new store for the application's own use: in its checkpoint folder if it has one, or else on its executors. */
    static ShardStore temporary(JavaSparkContext context) {
        return context.getCheckpointDir().isPresent()
                ? new FolderStore(
                        context,
                        context.getCheckpointDir().get() + "/mxbridge-" + UUID.randomUUID(),
                        context.hadoopConfiguration())
                : new ExecutorStore(context);
    }

    /** In a task: stores a file and returns its name. Each attempt gets another, so no two ever write to one place. */
    String put(Path file, int shard) throws IOException;

    /**
     * Copies a stored file to this machine.
     *
     * @throws java.nio.file.NoSuchFileException if it is gone
     */
    void get(String name, Path to) throws IOException;

    /** What messages call a stored file. */
    String describe(String name);

    /** On the driver: removes all the files. */
    void delete();
}
