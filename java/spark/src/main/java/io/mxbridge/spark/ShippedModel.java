package io.mxbridge.spark;

import io.mxbridge.model.FactorizationMachine;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkFiles;

/** A model file that Spark has sent to the executors. It goes as a file because a broadcast would have to fit the heap. */
final class ShippedModel implements Serializable {
    private static final long serialVersionUID = 1L;
    private static final int MODELS_KEPT = 4;

    // Least recently used first. One that is dropped frees its tables once no task holds it.
    private static final Map<String, FactorizationMachine> LOADED = new LinkedHashMap<>(16, 0.75f, true);

    private final String name;
    private transient FactorizationMachine model;

    private ShippedModel(String name) {
        this.name = name;
    }

    /** Files are named by their contents, so scoring with one model again sends and loads nothing. */
    static synchronized ShippedModel ship(Path file, SparkContext context) throws IOException {
        Path outbox =
                Files.createDirectories(Path.of(SparkFiles.getRootDirectory(), "mxbridge")); // goes with the context
        Path draft = outbox.resolve("draft");
        try {
            String name = "mxbridge-" + copyAndHash(file, draft) + ".model";
            load(name, file); // refuses a bad file, under the name that the user gave
            if (!Files.exists(outbox.resolve(name))) {
                context.addFile(Files.move(draft, outbox.resolve(name)).toUri().toString());
            }
            return new ShippedModel(name);
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    /** The model, in this process. */
    FactorizationMachine get() throws IOException {
        if (model == null) {
            model = load(name, Path.of(SparkFiles.get(name)));
        }
        return model;
    }

    private static FactorizationMachine load(String name, Path file) throws IOException {
        synchronized (LOADED) {
            if (!LOADED.containsKey(name)) {
                LOADED.put(name, FactorizationMachine.load(file));
            }
            if (LOADED.size() > MODELS_KEPT) {
                LOADED.remove(LOADED.keySet().iterator().next());
            }
            return LOADED.get(name);
        }
    }

    private static String copyAndHash(Path from, Path to) throws IOException {
        try (DigestInputStream bytes =
                new DigestInputStream(Files.newInputStream(from), MessageDigest.getInstance("SHA-256"))) {
            Files.copy(bytes, to, StandardCopyOption.REPLACE_EXISTING);
            return HexFormat.of().formatHex(bytes.getMessageDigest().digest());
        } catch (NoSuchAlgorithmException impossible) {
            throw new AssertionError("every JVM has SHA-256", impossible);
        }
    }
}
