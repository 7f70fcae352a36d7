package io.mxbridge.export;

import io.mxbridge.internal.checkpoint.AtomicFile;
import io.mxbridge.internal.export.ExportedFeature;
import io.mxbridge.internal.table.SaveTurn;
import io.mxbridge.internal.table.TableEngine;
import io.mxbridge.model.FactorizationMachine;
import io.mxbridge.table.Checkpoint;
import io.mxbridge.table.EmbeddingTable;
import io.mxbridge.table.Precision;
import io.mxbridge.table.TableGroup;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Writes exports: keys and weights, with no slots or counts, for {@code io.mxbridge.serve.Export} to open.
 *
 * <pre>{@code
 * Exporter.write(table, Path.of("users.export"), Precision.INT8);
 * }</pre>
 *
 * <p>The file is replaced whole or not at all. Tables are written as they all stand at one moment, and training waits.
 * A weight that the precision cannot hold is an {@link IllegalArgumentException}.
 */
public final class Exporter {
    private Exporter() {}

    /** Exports one table. */
    public static void write(EmbeddingTable table, Path file, Precision precision) throws IOException {
        write(new ExportPlan(precision, true, List.of(), Map.of()), Map.of(table.name(), table.engine()), file);
    }

    /** Exports several tables, with their metadata. */
    public static void write(Checkpoint tables, Path file, Precision precision) throws IOException {
        Map<String, TableEngine> engines = new LinkedHashMap<>();
        tables.tables().forEach((name, table) -> engines.put(name, table.engine()));
        write(new ExportPlan(precision, false, List.of(), tables.metadata()), engines, file);
    }

    /** Exports a group with its features and combiners. Each table takes the name of its first feature. */
    public static void write(TableGroup group, Path file, Precision precision) throws IOException {
        Map<String, TableEngine> engines = new LinkedHashMap<>();
        List<ExportedFeature> features = group.describeFeatures(engines::put);
        write(new ExportPlan(precision, false, features, Map.of()), engines, file);
    }

    /** Exports a model. */
    public static void write(FactorizationMachine model, Path file, Precision precision) throws IOException {
        synchronized (model.engine()) { // or a step could come between its header and its tables
            write(model.engine().checkpoint(), file, precision);
        }
    }

    /**
     * Exports what was saved, without loading it.
     *
     * @param saved a checkpoint, a model file, or the folder of {@code mxbridge.torch.save} or of a Spark ML model
     * @throws io.mxbridge.table.InvalidFileException if that is damaged, newer, or none of these
     */
    public static void write(Path saved, Path file, Precision precision) throws IOException {
        try (SavedTables tables = SavedTables.open(saved)) {
            for (Path source : tables.files()) {
                if (Files.exists(file) && Files.isSameFile(source, file)) {
                    throw new IllegalArgumentException("the export would overwrite " + source
                            + ", and training could not go on from it: choose another name");
                }
            }
            AtomicFile.write(file, tables.plan(precision)::writeTo);
        }
    }

    private static void write(ExportPlan plan, Map<String, TableEngine> tables, Path file) throws IOException {
        // The turn waits for a save under way, whose id the export must have. It ends before the wait for the disk.
        AtomicFile.write(file, channel -> {
            try (SaveTurn turn = new SaveTurn(tables.values())) {
                tables.forEach((name, table) -> plan.add(name, turn.snapshot(table)));
                plan.writeTo(channel);
            }
        });
    }
}
