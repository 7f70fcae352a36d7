package io.mxbridge.internal.checkpoint;

import io.mxbridge.internal.Ranges;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.table.Snapshot;
import io.mxbridge.internal.table.TableEngine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Streams tables into a file, a chunk at a time. */
public final class CheckpointWriter {
    static final String TABLES = "tables";
    static final String APPLICATION = "application";

    private CheckpointWriter() {}

    /** The file of one table. */
    public static AtomicFile.Contents alone(TableEngine table) {
        return contents(Map.of("", table), Map.of());
    }

    /** The file of several tables, and of the application's own metadata. */
    public static AtomicFile.Contents named(Map<String, TableEngine> tables, Map<String, String> application) {
        Map<String, TableEngine> byPrefix = new LinkedHashMap<>();
        tables.forEach((name, table) -> byPrefix.put(Ranges.text("a table's name in a file", name, 255) + "/", table));
        Map<String, String> metadata = new LinkedHashMap<>();
        metadata.put(TABLES, Json.write(tables.keySet()));
        metadata.put(APPLICATION, Json.write(new TreeMap<>(application)));
        return contents(byPrefix, metadata);
    }

    private static AtomicFile.Contents contents(Map<String, TableEngine> byPrefix, Map<String, String> metadata) {
        // The tables are released before the wait for the disk.
        return channel -> {
            Map<TableEngine, Snapshot> snapshots = new HashMap<>();
            try {
                for (TableEngine table : byPrefix.values().stream()
                        .distinct()
                        .sorted(Snapshot.ORDER)
                        .toList()) {
                    snapshots.put(table, new Snapshot(table));
                }
                Map<StoredTable, Snapshot> tables = new LinkedHashMap<>();
                byPrefix.forEach((prefix, table) -> {
                    Snapshot still = snapshots.get(table);
                    tables.put(
                            new StoredTable(prefix, still.settings(), still.step(), still.stats(), still.forgotten()),
                            still);
                });
                write(channel, tables, new LinkedHashMap<>(metadata));
            } finally {
                snapshots.values().forEach(Snapshot::close);
            }
        };
    }

    private static void write(FileChannel channel, Map<StoredTable, Snapshot> tables, Map<String, String> metadata)
            throws IOException {
        int version = 1;
        List<TensorInfo> tensors = new ArrayList<>();
        for (StoredTable table : tables.keySet()) {
            version = Math.max(version, table.formatVersion());
            table.describe(metadata);
            requireReadable(table, metadata);
            tensors.addAll(table.tensors(true));
            tensors.addAll(table.tensors(false));
        }
        TensorWriter out = new TensorWriter(channel, FileFormat.CHECKPOINT, version, metadata, tensors);
        tables.forEach((table, snapshot) -> {
            writeKeys(table, snapshot, true, out);
            writeKeys(table, snapshot, false, out);
        });
        out.finish();
    }

    /** A user's own schedule may write JSON that it cannot read, and the time to learn that is now. */
    private static void requireReadable(StoredTable table, Map<String, String> metadata) {
        try {
            StoredTable.from(table.prefix(), metadata);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("the learning rate's schedule could not be loaded again ("
                    + e.getMessage() + "): give its class a JSON constructor, or set a constant rate");
        }
    }

    private static void writeKeys(StoredTable table, Snapshot snapshot, boolean admitted, TensorWriter out) {
        List<TensorInfo> tensors = table.tensors(admitted);
        snapshot.scan(admitted, (chunk, size) -> {
            long[] addresses = chunk.addresses();
            for (int i = 0; i < addresses.length; i++) {
                TensorInfo tensor = tensors.get(i);
                try {
                    out.append(tensor, Memory.view(addresses[i], (int) (size * tensor.bytesPerKey())));
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
        });
    }
}
