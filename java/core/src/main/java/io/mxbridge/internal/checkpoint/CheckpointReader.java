package io.mxbridge.internal.checkpoint;

import io.mxbridge.internal.JsonValue;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.table.Chunk;
import io.mxbridge.internal.table.Restore;
import io.mxbridge.internal.table.TableEngine;
import io.mxbridge.internal.table.rows.TableSettings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ObjIntConsumer;

/** An open checkpoint. Opening checks the header and the file's length; no table is allocated until all is verified. */
public final class CheckpointReader implements AutoCloseable {
    private final TensorReader file;
    private final Map<String, StoredTable> tables = new LinkedHashMap<>();
    private final Map<String, String> application = new LinkedHashMap<>();

    public CheckpointReader(Path path) throws IOException {
        file = new TensorReader(path, FileFormat.CHECKPOINT);
        try {
            readTables(file.metadata());
            List<TensorInfo> tensors = new ArrayList<>();
            for (StoredTable table : tables.values()) {
                tensors.addAll(table.tensors(true));
                tensors.addAll(table.tensors(false));
            }
            file.expect(tensors);
        } catch (IllegalArgumentException | ArithmeticException e) {
            file.close();
            throw file.unloadable(e);
        } catch (IOException | RuntimeException e) {
            file.close();
            throw e;
        }
    }

    /** What the header says of each table, by name. */
    public Map<String, StoredTable> tables() {
        return Collections.unmodifiableMap(tables);
    }

    /** The application's own metadata. */
    public Map<String, String> metadata() {
        return Collections.unmodifiableMap(application);
    }

    /** Reads the whole file, and compares every tensor with its checksum. */
    public void verify() throws IOException {
        file.verify();
    }

    /** Verifies the file and loads all its tables, with {@code maxBytes} in place of the caps of those that it names. */
    public Map<String, TableEngine> load(Map<String, Long> maxBytes) throws IOException {
        verify();
        Map<String, TableEngine> loaded = new LinkedHashMap<>();
        try {
            for (Map.Entry<String, StoredTable> table : tables.entrySet()) {
                long cap = maxBytes.getOrDefault(
                        table.getKey(), table.getValue().settings().maxBytes());
                loaded.put(table.getKey(), load(table.getValue(), cap));
            }
            return loaded;
        } catch (IOException | RuntimeException | Error e) {
            loaded.values().forEach(TableEngine::close);
            throw e;
        }
    }

    @Override
    public void close() throws IOException {
        file.close();
    }

    private void readTables(Map<String, String> metadata) {
        if (!metadata.containsKey(CheckpointWriter.TABLES)) {
            StoredTable table = StoredTable.from("", metadata);
            tables.put(table.settings().name(), table);
            return;
        }
        for (String name : Json.read(metadata.get(CheckpointWriter.TABLES), String[].class)) {
            tables.put(name, StoredTable.from(name + "/", metadata));
        }
        application.putAll(
                JsonValue.parse(metadata.get(CheckpointWriter.APPLICATION)).texts());
    }

    private TableEngine load(StoredTable table, long maxBytes) throws IOException {
        TableSettings settings = table.settings().withMaxBytes(maxBytes);
        try (Restore restore = new Restore(settings, table.step(), table.stats(), table.forgotten())) {
            scan(table, true, restore::add);
            scan(table, false, restore::add);
            return restore.finish();
        }
    }

    /** Passes a table's rows, or else its pending keys, to {@code sink}, with the number of them in each chunk. */
    public void scan(StoredTable table, boolean admitted, ObjIntConsumer<Chunk> sink) throws IOException {
        List<TensorInfo> tensors = table.tensors(admitted);
        long total = table.keys(admitted);
        try (Chunk chunk = new Chunk(table.settings().layout(), admitted, total)) {
            long[] addresses = chunk.addresses();
            for (long first = 0; first < total; first += chunk.capacity()) {
                int size = (int) Math.min(chunk.capacity(), total - first);
                for (int i = 0; i < addresses.length; i++) {
                    long width = tensors.get(i).bytesPerKey();
                    file.read(tensors.get(i), first * width, Memory.view(addresses[i], (int) (size * width)));
                }
                sink.accept(chunk, size);
            }
        } catch (IllegalArgumentException e) {
            throw file.damaged(e.getMessage());
        }
    }
}
