package io.mxbridge.internal.checkpoint;

import io.mxbridge.internal.Ranges;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.table.Chunk;
import io.mxbridge.internal.table.Difference;
import io.mxbridge.internal.table.SaveTurn;
import io.mxbridge.internal.table.Snapshot;
import io.mxbridge.internal.table.TableEngine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ObjIntConsumer;

/** Streams tables, or what has changed in them, into a file, a chunk at a time. */
public final class CheckpointWriter implements AtomicFile.Contents {
    static final String TABLES = "tables";
    static final String APPLICATION = "application";

    private final Map<String, TableEngine> byPrefix;
    private final Map<String, String> ownMetadata;

    private CheckpointWriter(Map<String, TableEngine> byPrefix, Map<String, String> ownMetadata) {
        this.byPrefix = byPrefix;
        this.ownMetadata = ownMetadata;
    }

    /** For the file of one table. */
    public static CheckpointWriter alone(TableEngine table) {
        return new CheckpointWriter(Map.of("", table), Map.of());
    }

    /** For the file of several tables, and of the application's own metadata. */
    public static CheckpointWriter named(Map<String, TableEngine> tables, Map<String, String> application) {
        Map<String, TableEngine> byPrefix = new LinkedHashMap<>();
        tables.forEach((name, table) -> byPrefix.put(Ranges.text("a table's name in a file", name, 255) + "/", table));
        Map<String, String> metadata = new LinkedHashMap<>();
        metadata.put(TABLES, Json.write(tables.keySet()));
        metadata.put(APPLICATION, Json.write(new TreeMap<>(application)));
        return new CheckpointWriter(byPrefix, metadata);
    }

    /** Replaces a file, whole or not at all. The tables are released before the wait for the disk. */
    public void save(Path file, SaveKind kind) throws IOException {
        if (kind == SaveKind.DELTA && CheckpointReader.isCheckpoint(file)) {
            throw new IllegalArgumentException(
                    file + " is a full checkpoint, which a delta would destroy: give the delta a name of its own");
        }
        try (SaveTurn turn = new SaveTurn(byPrefix.values())) {
            Map<TableEngine, Difference> differences = kind == SaveKind.DELTA ? turn.differences() : Map.of();
            AtomicFile.write(file, channel -> {
                Map<TableEngine, String> ids = write(channel, turn, differences);
                if (kind != SaveKind.ASIDE) {
                    turn.cut(ids, kind == SaveKind.DELTA);
                }
                turn.release();
            });
            turn.commit();
        }
    }

    /** Writes a checkpoint {@link SaveKind#ASIDE aside}. */
    @Override
    public void writeTo(FileChannel channel) throws IOException {
        try (SaveTurn turn = new SaveTurn(byPrefix.values())) {
            write(channel, turn, Map.of());
        }
    }

    /** Writes a delta if there are differences, and otherwise a checkpoint. Returns the tables' ids in it. */
    private Map<TableEngine, String> write(FileChannel channel, SaveTurn turn, Map<TableEngine, Difference> differences)
            throws IOException {
        Map<StoredTable, TableEngine> tables = new LinkedHashMap<>();
        Map<TableEngine, String> ids = new HashMap<>();
        byPrefix.forEach((prefix, table) -> {
            Difference difference = differences.get(table);
            tables.put(
                    StoredTable.of(prefix, turn.snapshot(table), difference == null ? null : difference.summary()),
                    table);
            if (difference == null) {
                turn.unchangedId(table).ifPresent(id -> ids.put(table, id));
            }
        });
        TensorWriter out = open(channel, List.copyOf(tables.keySet()), !differences.isEmpty());
        tables.forEach((stored, table) -> writeKeys(stored, turn.snapshot(table), differences.get(table), out));
        out.finish(metadata -> tables.forEach((stored, table) -> metadata.put(
                stored.prefix() + StoredTable.ID,
                ids.computeIfAbsent(table, absent -> StoredTable.digest(stored.prefix(), metadata)))));
        return ids;
    }

    private TensorWriter open(FileChannel channel, List<StoredTable> tables, boolean isDelta) {
        Map<String, String> metadata = new LinkedHashMap<>(ownMetadata);
        int version = 1;
        List<TensorInfo> tensors = new ArrayList<>();
        for (StoredTable table : tables) {
            version = Math.max(version, table.formatVersion());
            table.describe(metadata);
            requireReadable(table, metadata);
            tensors.addAll(table.tensors());
        }
        return new TensorWriter(
                channel, isDelta ? FileFormat.DELTA : FileFormat.CHECKPOINT, version, metadata, tensors);
    }

    /** A user's own schedule may write JSON that it cannot read, and the time to learn that is now. */
    private static void requireReadable(StoredTable table, Map<String, String> metadata) {
        try {
            StoredTable.from(table.prefix(), metadata, table.delta() != null);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("the learning rate's schedule could not be loaded again ("
                    + e.getMessage() + "): give its class a JSON constructor, or set a constant rate");
        }
    }

    private static void writeKeys(StoredTable table, Snapshot whole, Difference difference, TensorWriter out) {
        for (boolean admitted : new boolean[] {true, false}) {
            List<TensorInfo> tensors = table.tensors(admitted);
            ObjIntConsumer<Chunk> sink = (chunk, size) -> {
                long[] addresses = chunk.addresses();
                for (int i = 0; i < addresses.length; i++) {
                    append(out, tensors.get(i), addresses[i], size);
                }
            };
            if (difference == null) {
                whole.scan(admitted, sink);
            } else {
                difference.scan(admitted, sink);
            }
        }
        if (difference != null) {
            difference.scanListed((keys, count) -> append(out, table.listedKeys(), keys, count));
        }
    }

    private static void append(TensorWriter out, TensorInfo tensor, long address, int keys) {
        try {
            out.append(tensor, Memory.view(address, (int) (keys * tensor.bytesPerKey())));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
