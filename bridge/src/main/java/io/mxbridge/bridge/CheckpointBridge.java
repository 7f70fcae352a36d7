package io.mxbridge.bridge;

import io.mxbridge.internal.checkpoint.CheckpointReader;
import io.mxbridge.internal.checkpoint.FileFormat;
import io.mxbridge.internal.checkpoint.SaveKind;
import io.mxbridge.internal.checkpoint.StoredTable;
import io.mxbridge.internal.table.DeltaSummary;
import io.mxbridge.table.Checkpoint;
import io.mxbridge.table.EmbeddingTable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.nd4j.shade.jackson.databind.node.JsonNodeFactory;
import org.nd4j.shade.jackson.databind.node.ObjectNode;

/** Files of several tables. */
public final class CheckpointBridge {
    private CheckpointBridge() {}

    /** Takes the name of a {@link SaveKind}. */
    public static void save(Map<String, EmbeddingTable> tables, Path file, String kind) throws IOException {
        new Checkpoint(tables, Map.of()).save(file, SaveKind.valueOf(kind));
    }

    public static void applyDelta(Map<String, EmbeddingTable> tables, Path file) throws IOException {
        new Checkpoint(tables, Map.of()).applyDelta(file);
    }

    public static CheckpointReader open(Path file) throws IOException {
        return new CheckpointReader(file);
    }

    public static Checkpoint load(CheckpointReader reader, List<Path> deltas, Map<String, Long> maxBytes)
            throws IOException {
        return Checkpoint.load(reader, deltas, maxBytes);
    }

    /** Verifies the file's checksums, and returns JSON of its {@code tables} and the application's {@code metadata}. */
    public static String describe(Path file) throws IOException {
        try (CheckpointReader reader = new CheckpointReader(file, FileFormat.CHECKPOINT, FileFormat.DELTA)) {
            reader.verify();
            ObjectNode node = JsonNodeFactory.instance.objectNode();
            ObjectNode tables = node.putObject("tables");
            reader.tables().forEach((name, table) -> describe(table, tables.putObject(name)));
            reader.metadata().forEach(node.putObject("metadata")::put);
            return node.toString();
        }
    }

    private static void describe(StoredTable table, ObjectNode node) {
        node.put("rows", table.stats().rows())
                .put("pending", table.stats().pending())
                .put("dim", table.settings().dim())
                .put("step", table.step())
                .put("id", table.id())
                .put("optimizer", table.settings().optimizer().toString());
        List<String> slots = table.settings().optimizer().slotNames();
        slots.forEach(node.putArray("slots")::add);
        slots.stream().mapToInt(table.settings()::slotWidth).forEach(node.putArray("slot_widths")::add);
        table.settings().bounds().maxRows().ifPresent(rows -> node.put("max_rows", rows));
        table.settings().bounds().idleSteps().ifPresent(steps -> node.put("idle_steps", steps));
        DeltaSummary delta = table.delta();
        if (delta != null) {
            node.put("parent", delta.parent())
                    .put("parent_step", delta.parentStep())
                    .put("changed_rows", delta.rows())
                    .put("changed_pending", delta.pending())
                    .put(delta.listsKept() ? "kept" : "removed", delta.listed());
        }
    }
}
