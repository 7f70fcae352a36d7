package io.mxbridge.spark.ml.internal.store;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.commons.io.FileUtils;
import org.apache.spark.SparkEnv;

/** A folder on Spark's scratch disk. Model files are written and read out of order, which a stream does not allow. */
public final class ScratchFolder implements AutoCloseable {
    private final Path folder;

    public ScratchFolder() throws IOException {
        File[] disks = SparkEnv.get().blockManager().diskBlockManager().localDirs();
        folder = Files.createTempDirectory(
                disks[ThreadLocalRandom.current().nextInt(disks.length)].toPath(), "mxbridge-");
    }

    /** The place for a shard's file. */
    public Path file(int shard) {
        return folder.resolve("shard-" + shard);
    }

    @Override
    public void close() throws IOException {
        FileUtils.deleteDirectory(folder.toFile());
    }
}
