package io.mxbridge.internal.checkpoint;

import io.mxbridge.internal.JsonValue;
import io.mxbridge.internal.memory.LongArray;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.table.Chunk;
import io.mxbridge.internal.table.Patch;
import io.mxbridge.internal.table.Restore;
import io.mxbridge.internal.table.TableEngine;
import io.mxbridge.internal.table.rows.KeyList;
import io.mxbridge.internal.table.rows.TableSettings;
import io.mxbridge.table.TableStats;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ObjIntConsumer;

/** An open checkpoint or delta. Opening checks the header and the file's length; no table is allocated until all is verified. */
public final class CheckpointReader implements AutoCloseable {
    private static final int KEYS_AT_ONCE = 1 << 13;

    private final TensorReader file;
    private final Map<String, StoredTable> tables = new LinkedHashMap<>();
    private final Map<String, String> application = new LinkedHashMap<>();

    public CheckpointReader(Path path) throws IOException {
        this(path, FileFormat.CHECKPOINT);
    }

    /** Opens a file of one of these formats. */
    public CheckpointReader(Path path, FileFormat... formats) throws IOException {
        file = new TensorReader(path, formats);
        try {
            readTables(file.metadata());
            file.expect(tables.values().stream()
                    .flatMap(table -> table.tensors().stream())
                    .toList());
        } catch (IllegalArgumentException | ArithmeticException e) {
            file.close();
            throw file.unloadable(e);
        } catch (IOException | RuntimeException e) {
            file.close();
            throw e;
        }
    }

    /** Whether a path leads to a file that starts as a checkpoint. */
    public static boolean isCheckpoint(Path path) {
        try {
            new TensorReader(path, FileFormat.CHECKPOINT).close();
            return true;
        } catch (IOException e) {
            return false;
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

    /** Verifies a checkpoint and loads all its tables, with {@code maxBytes} in place of the caps of those that it names. */
    public Map<String, TableEngine> load(Map<String, Long> maxBytes) throws IOException {
        verify();
        Map<String, TableEngine> loaded = new LinkedHashMap<>();
        Object base = new Object();
        try {
            for (Map.Entry<String, StoredTable> table : tables.entrySet()) {
                long cap = maxBytes.getOrDefault(
                        table.getKey(), table.getValue().settings().maxBytes());
                loaded.put(table.getKey(), load(table.getValue(), cap));
                loaded.get(table.getKey()).follow(table.getValue().id(), base);
            }
            return loaded;
        } catch (IOException | RuntimeException | Error e) {
            loaded.values().forEach(TableEngine::close);
            throw e;
        }
    }

    /** Reads one table's share of a delta that has been verified. */
    Patch patch(StoredTable stored, TableEngine table) throws IOException {
        KeyList listed = new KeyList(stored.delta().listed());
        try (LongArray keys = new LongArray()) {
            keys.reserve(KEYS_AT_ONCE);
            for (long left = stored.delta().listed(); left > 0; left -= KEYS_AT_ONCE) {
                int count = (int) Math.min(KEYS_AT_ONCE, left);
                file.read(
                        stored.listedKeys(),
                        listed.size() * Long.BYTES,
                        Memory.view(keys.address(), count * Long.BYTES));
                listed.addAll(keys.address(), count);
            }
            Patch.Outcome outcome = new Patch.Outcome(stored.id(), stored.stats(), stored.forgotten());
            return new Patch(table, outcome, stored.delta(), load(stored, TableSettings.NO_CAP), listed);
        } catch (IOException | RuntimeException | Error e) {
            listed.close();
            throw e;
        }
    }

    @Override
    public void close() throws IOException {
        file.close();
    }

    private void readTables(Map<String, String> metadata) {
        boolean isDelta = file.format() == FileFormat.DELTA;
        if (!metadata.containsKey(CheckpointWriter.TABLES)) {
            StoredTable table = StoredTable.from("", metadata, isDelta);
            tables.put(table.settings().name(), table);
            return;
        }
        for (String name : Json.read(metadata.get(CheckpointWriter.TABLES), String[].class)) {
            tables.put(name, StoredTable.from(name + "/", metadata, isDelta));
        }
        application.putAll(
                JsonValue.parse(metadata.get(CheckpointWriter.APPLICATION)).texts());
    }

    private TableEngine load(StoredTable table, long maxBytes) throws IOException {
        TableSettings settings = table.settings().withMaxBytes(maxBytes);
        TableStats all = table.stats();
        TableStats inFile = new TableStats(table.keys(true), 0, all.admitted(), all.evicted(), table.keys(false));
        try (Restore restore = new Restore(settings, table.step(), inFile, table.forgotten())) {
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
