package io.mxbridge.spark.ml.internal.store;

import io.mxbridge.model.internal.ModelEngine;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;

/** One shard in a {@link ShardStore}: a model file that has only that shard's keys. */
public record ShardFile(String name, long bytes, long keys) implements Serializable {
    /** In a task: saves a shard. */
    public static ShardFile write(ModelEngine engine, int shard, ShardStore store) throws IOException {
        try (ScratchFolder scratch = new ScratchFolder()) {
            Path file = scratch.file(shard);
            engine.save(file);
            return new ShardFile(store.put(file, shard), Files.size(file), engine.keys());
        }
    }
}
