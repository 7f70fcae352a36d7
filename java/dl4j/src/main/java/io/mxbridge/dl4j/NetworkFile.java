package io.mxbridge.dl4j;

import static org.deeplearning4j.util.ModelSerializer.COEFFICIENTS_BIN;
import static org.deeplearning4j.util.ModelSerializer.CONFIGURATION_JSON;
import static org.deeplearning4j.util.ModelSerializer.UPDATER_BIN;

import io.mxbridge.dl4j.internal.embedding.HashLayers;
import io.mxbridge.dl4j.internal.embedding.TableSpec;
import io.mxbridge.dl4j.internal.file.StoredSlots;
import io.mxbridge.dl4j.internal.file.TablesFile;
import io.mxbridge.dl4j.internal.file.ZipEntries;
import io.mxbridge.dl4j.internal.network.NetworkAdapter;
import io.mxbridge.internal.checkpoint.AtomicFile;
import io.mxbridge.internal.checkpoint.Cancellation;
import io.mxbridge.internal.checkpoint.CheckpointReader;
import io.mxbridge.internal.checkpoint.Links;
import io.mxbridge.table.Checkpoint;
import io.mxbridge.table.EmbeddingTable;
import io.mxbridge.table.InvalidFileException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.zip.ZipException;
import org.deeplearning4j.nn.api.Model;
import org.nd4j.linalg.api.ndarray.INDArray;

/**
 * A zip in {@code ModelSerializer}'s format, with up to two more entries: the id of its tables, and a line of progress.
 *
 * <p>{@code ModelSerializer} itself creates the network before it could be given tables, holds each entry in one array,
 * and runs Java deserialization on a preprocessor.
 *
 * @param progress where coded training stood, or "" in any other save
 */
record NetworkFile(Model network, String progress) {
    private static final String TABLES_ID = "mxbridge-tables.txt";
    private static final String PROGRESS = "mxbridge-progress.txt";
    /** Stands before the id. Version 1 has the id alone. */
    private static final String VERSION_2 = "version=2 ";

    /** Replaces the zip and its tables, whole or not at all. */
    void write(Path zip) throws IOException {
        NetworkState state = NetworkState.of(network);
        INDArray slots = StoredSlots.of(NetworkAdapter.of(network), state.configuration());
        Map<String, Object> entries = new LinkedHashMap<>();
        entries.put(CONFIGURATION_JSON, state.configuration().toJson());
        entries.put(COEFFICIENTS_BIN, state.params());
        if (slots != null) {
            entries.put(UPDATER_BIN, slots);
        }
        if (!progress.isEmpty()) {
            entries.put(PROGRESS, progress);
        }
        AtomicFile.Commit commit = TablesFile::commitWithout;
        if (!state.tables().isEmpty()) {
            UUID id = UUID.randomUUID();
            entries.put(TABLES_ID, (needsVersion2(state.configuration()) ? VERSION_2 : "") + id);
            commit = (draft, target) -> TablesFile.commit(draft, target, id, state.tables());
        }
        AtomicFile.write(zip, channel -> ZipEntries.write(channel, entries), commit);
    }

    /** Reads one whole save. It takes no lock: if a writer got between the zip and its tables, it starts again. */
    static NetworkFile read(Path zip) throws IOException {
        while (true) {
            List<Object> before = version(zip);
            try {
                return readOnce(zip);
            } catch (InvalidFileException e) {
                if (version(zip).equals(before)) {
                    throw e;
                }
            }
        }
    }

    /** A reader of version 1 would pass over these settings in the JSON, or not know the layer. */
    private static boolean needsVersion2(NetworkAdapter configuration) {
        return HashLayers.in(configuration).stream().anyMatch(layer -> {
            TableSpec spec = HashLayers.spec(layer);
            return layer instanceof BaseHashListLayer
                    || spec.table != null
                    || spec.maxRows != null
                    || spec.idleSteps != null;
        });
    }

    private static UUID saveId(Path zip, String entry) throws InvalidFileException {
        if (entry.startsWith("version=") && !entry.startsWith(VERSION_2)) {
            throw new InvalidFileException(zip, "was saved by a newer release of mxbridge: upgrade to read it");
        }
        return UUID.fromString(entry.replace(VERSION_2, ""));
    }

    private static List<Object> version(Path zip) throws IOException {
        if (!Files.exists(zip)) {
            throw new NoSuchFileException(zip.toString(), null, "there is no such file");
        }
        if (!Files.isReadable(zip)) {
            throw new AccessDeniedException(zip.toString(), null, "permission denied");
        }
        BasicFileAttributes file = Files.readAttributes(zip, BasicFileAttributes.class);
        if (!file.isRegularFile()) {
            throw new InvalidFileException(zip, "is a folder or a device, not a network");
        }
        return Arrays.asList(file.fileKey(), file.lastModifiedTime(), file.size());
    }

    private static NetworkFile readOnce(Path zip) throws IOException {
        List<Path> names = Links.chain(zip);
        // The tables are opened at once, since a file that is open outlasts any later save.
        try (ZipEntries in = new ZipEntries(names.get(names.size() - 1));
                CheckpointReader tables =
                        in.lists(TABLES_ID) ? TablesFile.open(zip, names, saveId(zip, in.text(TABLES_ID))) : null) {
            NetworkAdapter configuration = NetworkAdapter.fromJson(in.text(CONFIGURATION_JSON));
            boolean lacksTables =
                    tables == null && !HashLayers.in(configuration).isEmpty();
            if (in.isLost(UPDATER_BIN) || lacksTables && in.isLost(TABLES_ID)) {
                throw new ZipException("its directory is damaged");
            }
            if (lacksTables) {
                throw new InvalidFileException(
                        zip, "was saved without its tables: save with MxNetworks.save, not ModelSerializer");
            }
            String progress = in.lists(PROGRESS) ? in.text(PROGRESS) : "";
            return new NetworkFile(build(configuration, in, tables), progress);
        } catch (InvalidFileException | FileSystemException e) {
            throw e;
        } catch (IOException | RuntimeException e) {
            Cancellation.check();
            throw (IOException)
                    new InvalidFileException(zip, "is not a DL4J network that can be read: " + e.getMessage())
                            .initCause(e);
        }
    }

    private static Model build(NetworkAdapter configuration, ZipEntries in, CheckpointReader stored)
            throws IOException {
        INDArray params = in.array(COEFFICIENTS_BIN);
        INDArray slots = in.lists(UPDATER_BIN) ? in.array(UPDATER_BIN) : null;
        Map<String, EmbeddingTable> tables = stored == null
                ? Map.of()
                : Checkpoint.load(stored, List.of(), Map.of()).tables();
        try {
            return new NetworkState(configuration, params, slots, tables).build();
        } catch (RuntimeException | Error e) {
            tables.values().forEach(EmbeddingTable::close);
            throw e;
        }
    }
}
