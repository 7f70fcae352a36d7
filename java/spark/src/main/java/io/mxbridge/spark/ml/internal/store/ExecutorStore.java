package io.mxbridge.spark.ml.internal.store;

import io.mxbridge.spark.internal.cluster.Blocks;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.storage.StorageLevel;

/** Keeps each file on the disks of two executors. It needs no shared file system. */
final class ExecutorStore implements ShardStore {
    private static final long serialVersionUID = 1L;
    private static final int PIECE_BYTES = 256 << 10;

    private final Blocks blocks;

    ExecutorStore(JavaSparkContext context) {
        blocks = new Blocks(
                context, "mxbridge model", context.isLocal() ? StorageLevel.DISK_ONLY() : StorageLevel.DISK_ONLY_2());
    }

    @Override
    public String put(Path file, int shard) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            Stream<byte[]> pieces = Stream.generate(() -> piece(in)).takeWhile(piece -> piece.length > 0);
            return Integer.toString(blocks.add(pieces.iterator()));
        }
    }

    @Override
    public void get(String name, Path to) throws IOException {
        Iterator<byte[]> pieces = blocks.get(Integer.parseInt(name))
                .orElseThrow(() -> new NoSuchFileException(
                        describe(name),
                        null,
                        "destroyed, or lost with both executors that held it."
                                + " With SparkContext.setCheckpointDir, a model outlives any executor"));
        try (OutputStream out = Files.newOutputStream(to)) {
            while (pieces.hasNext()) {
                out.write(pieces.next());
            }
        }
    }

    @Override
    public String describe(String name) {
        return "a shard of the model";
    }

    @Override
    public void delete() {
        blocks.delete();
    }

    private static byte[] piece(InputStream in) {
        try {
            return in.readNBytes(PIECE_BYTES);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
