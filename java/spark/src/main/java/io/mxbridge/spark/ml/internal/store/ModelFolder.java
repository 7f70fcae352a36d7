package io.mxbridge.spark.ml.internal.store;

import io.mxbridge.internal.checkpoint.Json;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import org.nd4j.shade.jackson.databind.JsonNode;

/** Where a user saves a model: the shards' files and, written last, the list of them. A local model's file is one shard. */
public final class ModelFolder {
    private static final int VERSION = 1;
    private static final String SHARDS = "shards";
    private static final String LIST = "shards.json";

    private final JavaSparkContext context;
    private final Configuration configuration;
    private final FileSystem files;
    private final Path path;

    public ModelFolder(SparkSession session, String uri) throws IOException {
        context = JavaSparkContext.fromSparkContext(session.sparkContext());
        configuration = session.sessionState().newHadoopConf();
        files = new Path(uri).getFileSystem(configuration);
        path = files.makeQualified(new Path(uri));
    }

    public boolean exists() throws IOException {
        return files.exists(path);
    }

    /** Whether this is the file of a local model, rather than a folder. */
    public boolean isFile() throws IOException {
        if (!exists()) {
            throw new NoSuchFileException(path.toString(), null, "no such file or folder");
        }
        return files.getFileStatus(path).isFile();
    }

    public void write(ShardedModel model, int shards) throws IOException {
        FolderStore store = store(new Path(path, SHARDS));
        List<String> names = model.copyTo(context, store, shards).names();
        for (String name : names) {
            if (!files.exists(new Path(new Path(path, SHARDS), name))) {
                throw new IOException("the driver cannot see the shards that the executors wrote to " + path
                        + ": save to a file system that they share");
            }
        }
        store.keepOnly(names);
        try (OutputStream out = store.create(LIST)) {
            out.write(Json.write(new TreeMap<>(Map.of("version", VERSION, "files", names)))
                    .getBytes(StandardCharsets.UTF_8));
        }
    }

    /** Has the executors check the files and take copies, so that these may then change or go. */
    public ShardedModel read() throws IOException {
        FolderStore from = store(isFile() ? path.getParent() : new Path(path, SHARDS));
        List<String> names = isFile() ? List.of(path.getName()) : names(from);
        ShardStore to = ShardStore.temporary(context);
        try {
            return ShardedModel.copyOf(context, from, names, to);
        } catch (RuntimeException failure) {
            to.delete();
            throw failure;
        }
    }

    private FolderStore store(Path folder) {
        return new FolderStore(context, folder.toString(), configuration);
    }

    private static List<String> names(FolderStore store) throws IOException {
        try (InputStream in = store.open(LIST)) {
            JsonNode list = Json.read(new String(in.readAllBytes(), StandardCharsets.UTF_8), JsonNode.class);
            if (list.required("version").asInt() != VERSION) {
                throw new IllegalArgumentException("it has version " + list.get("version") + ": upgrade mxbridge");
            }
            List<String> names = new ArrayList<>();
            list.required("files").forEach(name -> names.add(name.asText()));
            if (names.isEmpty() || names.stream().anyMatch(name -> name.contains("/"))) {
                throw new IllegalArgumentException("it must list files of its own folder, got " + names);
            }
            return names;
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(store.describe(LIST) + " cannot be loaded: " + e.getMessage(), e);
        }
    }
}
