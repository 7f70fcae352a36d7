package io.mxbridge.spark.ml.internal.store;

import io.mxbridge.spark.internal.cluster.Interrupts;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.util.Collection;
import java.util.Locale;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.ChecksumFileSystem;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.util.SerializableConfiguration;
import org.slf4j.LoggerFactory;

/** Keeps files in a folder of any Hadoop file system. It never renames one, which object stores do by copying. */
final class FolderStore implements ShardStore {
    private static final long serialVersionUID = 1L;

    private final String folder;
    private final Broadcast<SerializableConfiguration> configuration;

    /** The folder must be fully qualified, since an executor has a working directory of its own. */
    FolderStore(JavaSparkContext context, String folder, Configuration configuration) {
        this.folder = folder;
        this.configuration = context.broadcast(new SerializableConfiguration(configuration));
    }

    @Override
    public String put(java.nio.file.Path file, int shard) throws IOException {
        String name = String.format(Locale.ROOT, "shard-%05d-%s.safetensors", shard, UUID.randomUUID());
        try (OutputStream out = create(name)) {
            Files.copy(file, out);
        }
        return name;
    }

    @Override
    public void get(String name, java.nio.file.Path to) throws IOException {
        try (InputStream in = open(name)) {
            Files.copy(in, to);
        }
    }

    @Override
    public String describe(String name) {
        return path(name).toString();
    }

    @Override
    public void delete() {
        Interrupts.despite(() -> {
            try {
                files().delete(new Path(folder), true);
            } catch (IOException e) { // what is left behind harms no result
                LoggerFactory.getLogger(FolderStore.class).warn("could not remove {}", folder, e);
            }
        });
    }

    OutputStream create(String name) throws IOException {
        return files().create(path(name));
    }

    InputStream open(String name) throws IOException {
        try {
            return files().open(path(name));
        } catch (FileNotFoundException e) {
            throw new NoSuchFileException(describe(name), null, "no such file");
        }
    }

    /** Removes what failed and speculative tasks wrote. */
    void keepOnly(Collection<String> names) throws IOException {
        for (FileStatus file : files().listStatus(new Path(folder))) {
            if (!names.contains(file.getPath().getName())) {
                files().delete(file.getPath(), false);
            }
        }
    }

    private Path path(String name) {
        return new Path(new Path(folder), new Path(null, null, name));
    }

    /** A model's files have checksums of their own. */
    private FileSystem files() throws IOException {
        FileSystem files = new Path(folder).getFileSystem(configuration.value().value());
        return files instanceof ChecksumFileSystem checked ? checked.getRawFileSystem() : files;
    }
}
