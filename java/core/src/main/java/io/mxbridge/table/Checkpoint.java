package io.mxbridge.table;

import io.mxbridge.internal.Internal;
import io.mxbridge.internal.checkpoint.CheckpointReader;
import io.mxbridge.internal.checkpoint.CheckpointWriter;
import io.mxbridge.internal.checkpoint.Deltas;
import io.mxbridge.internal.checkpoint.SaveKind;
import io.mxbridge.internal.table.TableEngine;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/**
 * Several named tables, and any text that goes with them, in one safetensors file.
 *
 * @param tables by name, in the order in which they were saved
 * @param metadata the application's own, such as a model's settings
 */
public record Checkpoint(Map<String, EmbeddingTable> tables, Map<String, String> metadata) {
    /** Copies both maps, though not the tables. A name has 1 to 255 characters. */
    public Checkpoint {
        tables = Collections.unmodifiableMap(new LinkedHashMap<>(tables));
        metadata = Map.copyOf(metadata);
    }

    /**
     * Loads a file's tables, which the caller closes. One that was saved alone comes under its own name.
     *
     * @throws InvalidFileException if the file is damaged, truncated, foreign or newer
     */
    public static Checkpoint load(Path file) throws IOException {
        return load(file, List.of());
    }

    /**
     * The same as they stood at the last of the deltas that followed the file, with that one's metadata.
     *
     * @throws InvalidFileException also if a delta is missing, repeated, out of order or from another base
     */
    public static Checkpoint load(Path file, List<Path> deltas) throws IOException {
        try (CheckpointReader reader = new CheckpointReader(file)) {
            return load(reader, deltas, Map.of());
        }
    }

    /** Loads an open file, with {@code maxBytes} in place of the caps of the tables that it names. */
    @Internal
    public static Checkpoint load(CheckpointReader reader, List<Path> deltas, Map<String, Long> maxBytes)
            throws IOException {
        Deltas.Loaded loaded = Deltas.load(reader, deltas, maxBytes);
        Map<String, EmbeddingTable> tables = new LinkedHashMap<>();
        loaded.tables().forEach((name, engine) -> tables.put(name, new EmbeddingTable(engine)));
        return new Checkpoint(tables, loaded.metadata());
    }

    /** An open file's metadata, and tables of its settings that are still empty. */
    @Internal
    public static Checkpoint withoutKeys(CheckpointReader reader) {
        Map<String, EmbeddingTable> tables = new LinkedHashMap<>();
        reader.tables()
                .forEach((name, stored) -> tables.put(name, new EmbeddingTable(new TableEngine(stored.settings()))));
        return new Checkpoint(tables, reader.metadata());
    }

    /** Writes the tables as they all stand at one moment. The file is replaced whole or not at all. */
    public void save(Path file) throws IOException {
        save(file, SaveKind.FULL);
    }

    /**
     * Writes what has changed in the tables since their last save, delta or load, and all of the metadata.
     *
     * @throws IllegalStateException unless they were saved or loaded together
     */
    public void saveDelta(Path file) throws IOException {
        save(file, SaveKind.DELTA);
    }

    /** Writes a file of any kind. */
    @Internal
    public void save(Path file, SaveKind kind) throws IOException {
        CheckpointWriter.named(engines(), metadata).save(file, kind);
    }

    /**
     * Brings the tables forward by one delta, all at one moment, and returns them with its metadata.
     *
     * @throws InvalidFileException with no table changed, if it is damaged or is not their next
     */
    public Checkpoint applyDelta(Path file) throws IOException {
        return new Checkpoint(tables, Deltas.apply(engines(), file, any -> {}));
    }

    /** The tables' engines, by name. */
    @Internal
    public Map<String, TableEngine> engines() {
        Map<String, TableEngine> engines = new LinkedHashMap<>();
        tables.forEach((name, table) -> engines.put(name, table.engine()));
        return engines;
    }

    static EmbeddingTable loadTable(Path file, List<Path> deltas, OptionalLong maxBytes) throws IOException {
        try (CheckpointReader reader = new CheckpointReader(file)) {
            if (reader.tables().size() != 1) {
                throw new InvalidFileException(
                        file,
                        "holds the tables " + reader.tables().keySet()
                                + ": load it with load_tables, or Checkpoint.load in Java");
            }
            String name = reader.tables().keySet().iterator().next();
            Map<String, Long> cap = maxBytes.isPresent() ? Map.of(name, maxBytes.getAsLong()) : Map.of();
            return load(reader, deltas, cap).tables().get(name);
        }
    }
}
