package io.mxbridge.export;

import io.mxbridge.internal.checkpoint.CheckpointReader;
import io.mxbridge.internal.checkpoint.StoredTable;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.shard.Shard;
import io.mxbridge.internal.table.Chunk;
import io.mxbridge.table.InvalidFileException;
import io.mxbridge.table.Precision;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A checkpoint, or the checkpoints of a sharded save, open and verified, as the source of an export. */
final class SavedTables implements AutoCloseable {
    private final ShardList list;
    private final List<CheckpointReader> readers = new ArrayList<>();

    private SavedTables(ShardList list) {
        this.list = list;
    }

    static SavedTables open(Path saved) throws IOException {
        SavedTables tables = new SavedTables(
                Files.isDirectory(saved) ? ShardList.in(saved) : new ShardList(List.of(saved), Map.of()));
        try {
            for (Path file : tables.files()) { // all at once, before a newer save can delete any
                tables.readers.add(new CheckpointReader(file));
            }
            for (CheckpointReader reader : tables.readers) {
                reader.verify();
            }
            return tables;
        } catch (IOException | RuntimeException e) {
            tables.close();
            throw e;
        }
    }

    List<Path> files() {
        return list.files();
    }

    ExportPlan plan(Precision precision) throws IOException {
        CheckpointReader first = readers.get(0);
        boolean alone = first.tables().values().stream()
                .anyMatch(table -> table.prefix().isEmpty());
        ExportPlan plan = new ExportPlan(precision, alone, List.of(), first.metadata());
        for (Map.Entry<String, StoredTable> table : first.tables().entrySet()) {
            List<Part> parts = parts(table.getKey(), table.getValue());
            long rows = 0;
            long step = 0;
            for (Part part : parts) {
                rows += part.count();
                step = Math.max(step, part.table.step());
            }
            String id = parts.size() == 1 ? table.getValue().id() : ""; // no delta follows several shards
            plan.add(table.getKey(), table.getValue().settings(), rows, step, id, writer -> {
                for (Part part : parts) {
                    part.reader.scan(
                            part.table,
                            true,
                            (chunk, size) ->
                                    writer.add(chunk.keysAddress(), chunk.weightsAddress(), part.keepOwn(chunk, size)));
                }
            });
        }
        return plan;
    }

    @Override
    public void close() throws IOException {
        for (CheckpointReader reader : readers) {
            reader.close();
        }
    }

    private List<Part> parts(String name, StoredTable first) throws InvalidFileException {
        List<Part> parts = new ArrayList<>();
        for (int rank = 0, ranks = list.ranks(name); rank < ranks; rank++) {
            StoredTable table = readers.get(rank).tables().get(name);
            if (table == null || table.settings().dim() != first.settings().dim()) {
                throw new InvalidFileException(
                        files().get(rank), "is of another save: it lacks the first shard's table '" + name + "'");
            }
            parts.add(new Part(readers.get(rank), table, new Shard(rank, ranks)));
        }
        return parts;
    }

    /** One rank's share of a table. A key that the rank does not own was put there by hand, and no lookup ever read it. */
    private record Part(CheckpointReader reader, StoredTable table, Shard shard) {
        long count() throws IOException {
            if (shard.ranks() == 1) {
                return table.stats().rows();
            }
            long[] count = {0};
            reader.scan(table, true, (chunk, size) -> count[0] += keepOwn(chunk, size));
            return count[0];
        }

        /** Moves the rank's own keys and weights to the front of a chunk, and returns their number. */
        int keepOwn(Chunk chunk, int size) {
            long bytes = (long) table.settings().dim() * Float.BYTES;
            int kept = 0;
            for (long at = 0; at < size; at++) {
                long key = Memory.getLong(chunk.keysAddress() + at * Long.BYTES);
                if (shard.owns(key) && kept++ < at) {
                    Memory.putLong(chunk.keysAddress() + (kept - 1L) * Long.BYTES, key);
                    Memory.copy(
                            chunk.weightsAddress() + at * bytes, chunk.weightsAddress() + (kept - 1) * bytes, bytes);
                }
            }
            return kept;
        }
    }
}
