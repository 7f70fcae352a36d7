package io.mxbridge.dl4j;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.deeplearning4j.util.ModelSerializer.COEFFICIENTS_BIN;
import static org.deeplearning4j.util.ModelSerializer.CONFIGURATION_JSON;
import static org.deeplearning4j.util.ModelSerializer.UPDATER_BIN;

import io.mxbridge.dl4j.internal.Blueprint;
import io.mxbridge.internal.checkpoint.AtomicFile;
import io.mxbridge.internal.memory.NdArrays;
import io.mxbridge.table.EmbeddingTable;
import io.mxbridge.table.InvalidFileException;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import org.deeplearning4j.nn.api.Model;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.shade.jackson.core.JsonProcessingException;

/**
 * Writes and reads a zip in {@code ModelSerializer}'s format, with one more entry where there are tables: their id.
 *
 * <p>{@code ModelSerializer} itself creates the network before it could be given tables, holds each entry in one array,
 * and runs Java deserialization on a preprocessor.
 */
final class NetworkFile {
    private static final String TABLES_ID = "mxbridge-tables.txt";

    private NetworkFile() {}

    static void write(Model network, Path zip) throws IOException {
        NetworkState state = NetworkState.of(network);
        INDArray slots = StoredSlots.of(network, state.blueprint());
        TablesFile tables = state.tables().isEmpty() ? null : new TablesFile(zip, UUID.randomUUID());
        AtomicFile.write(zip, channel -> {
            BufferedOutputStream file = new BufferedOutputStream(Channels.newOutputStream(channel));
            ZipOutputStream out = new ZipOutputStream(file);
            out.setLevel(Deflater.BEST_SPEED);
            put(out, CONFIGURATION_JSON, state.blueprint().toJson());
            put(out, COEFFICIENTS_BIN, state.params());
            if (slots != null) {
                put(out, UPDATER_BIN, slots);
            }
            if (tables != null) {
                put(out, TABLES_ID, tables.id().toString());
                tables.stage(state.tables());
            }
            out.finish();
            file.flush();
        });
        if (tables != null) {
            tables.commit();
        }
    }

    static Model read(Path zip) throws IOException {
        if (!Files.exists(zip)) {
            throw new NoSuchFileException(zip.toString(), null, "there is no such file");
        }
        try (ZipFile in = new ZipFile(zip.toFile())) {
            Blueprint blueprint = Blueprint.fromJson(text(in, CONFIGURATION_JSON));
            INDArray params = array(in, COEFFICIENTS_BIN);
            INDArray slots = in.getEntry(UPDATER_BIN) == null ? null : array(in, UPDATER_BIN);
            Map<String, EmbeddingTable> tables = Map.of();
            if (!HashEmbeddingLayer.byName(blueprint).isEmpty()) {
                if (in.getEntry(TABLES_ID) == null) {
                    throw new InvalidFileException(
                            zip, "was saved without its tables: save with MxNetworks.save, not ModelSerializer");
                }
                tables = new TablesFile(zip, UUID.fromString(text(in, TABLES_ID))).load();
            }
            return new NetworkState(blueprint, params, slots, tables).build();
        } catch (ZipException | EOFException | JsonProcessingException | RuntimeException e) {
            throw (IOException)
                    new InvalidFileException(zip, "is not a DL4J network that can be read: " + e.getMessage())
                            .initCause(e);
        }
    }

    private static void put(ZipOutputStream out, String name, String text) throws IOException {
        out.putNextEntry(new ZipEntry(name));
        out.write(text.getBytes(UTF_8));
    }

    private static void put(ZipOutputStream out, String name, INDArray array) throws IOException {
        out.putNextEntry(new ZipEntry(name));
        DataOutputStream values = new DataOutputStream(new BufferedOutputStream(out));
        Nd4j.write(array, values);
        values.flush();
    }

    private static String text(ZipFile zip, String name) throws IOException {
        try (InputStream in = open(zip, name)) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    private static INDArray array(ZipFile zip, String name) throws IOException {
        try (DataInputStream in = new DataInputStream(new BufferedInputStream(open(zip, name)))) {
            return NdArrays.detached(() -> Nd4j.read(in));
        }
    }

    /** ZipFile checks no sums, and ND4J would allocate whatever a damaged header asks for. */
    private static InputStream open(ZipFile zip, String name) throws IOException {
        ZipEntry entry = zip.getEntry(name);
        if (entry == null) {
            throw new ZipException("it has no " + name);
        }
        try (CheckedInputStream in = new CheckedInputStream(zip.getInputStream(entry), new CRC32())) {
            in.transferTo(OutputStream.nullOutputStream());
            if (in.getChecksum().getValue() != entry.getCrc()) {
                throw new ZipException(name + " is damaged");
            }
        }
        return zip.getInputStream(entry);
    }
}
