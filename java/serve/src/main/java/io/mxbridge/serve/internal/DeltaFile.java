package io.mxbridge.serve.internal;

import io.mxbridge.internal.JsonValue;
import io.mxbridge.internal.checkpoint.FileFormat;
import io.mxbridge.internal.checkpoint.TensorInfo;
import io.mxbridge.internal.checkpoint.TensorReader;
import io.mxbridge.table.InvalidFileException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The header of a delta, as a served export sees it. Tables are matched by their ids rather than by their names, which
 * in a group's export are not those of its checkpoint.
 */
record DeltaFile(Path file, Map<String, TableDelta> tables) {
    static DeltaFile peek(Path file) throws IOException {
        try (TensorReader reader = new TensorReader(file, FileFormat.DELTA)) {
            return read(reader);
        }
    }

    /** The version after a delta, which the caller holds. */
    static Version apply(Path file, Version version) throws IOException {
        Map<String, TableView> tables = new LinkedHashMap<>();
        try (TensorReader reader = new TensorReader(file, FileFormat.DELTA)) {
            DeltaFile delta = read(reader);
            if (!delta.follows(version)) {
                throw delta.refusal(version);
            }
            try {
                List<TensorInfo> needed = delta.tables.values().stream()
                        .flatMap(table -> Stream.of(table.keys(), table.weights(), table.listed()))
                        .toList();
                reader.expectAmongOthers(needed);
                reader.verify();
                for (Map.Entry<String, TableView> table : version.tables().entrySet()) {
                    TableDelta next =
                            delta.after(table.getKey(), table.getValue()).orElseThrow();
                    tables.put(table.getKey(), next.applyTo(table.getValue(), reader));
                }
                reader.verify(); // it may have been overwritten meanwhile
                String application = reader.metadata().get("application");
                Map<String, String> metadata =
                        application == null || version.metadata().isEmpty()
                                ? version.metadata()
                                : JsonValue.parse(application).texts();
                return new Version(version.copy.retain(), tables, metadata);
            } catch (IllegalArgumentException | ArithmeticException e) {
                throw reader.unloadable(e);
            }
        } catch (IOException | RuntimeException | Error e) {
            tables.values().forEach(TableView::freeChanges);
            throw e;
        }
    }

    boolean follows(Version version) {
        return version.tables().entrySet().stream()
                .allMatch(table -> after(table.getKey(), table.getValue()).isPresent());
    }

    /** Whether it starts from a later step than a version has reached. */
    boolean isAheadOf(Version version) {
        long served = version.tables().values().stream()
                .mapToLong(TableView::step)
                .max()
                .orElse(0);
        return tables.values().stream().allMatch(table -> table.parentStep() > served);
    }

    InvalidFileException refusal(Version version) {
        List<String> ids = version.tables().values().stream()
                .map(table -> table.exported.id())
                .toList();
        if (ids.contains("")) {
            return new InvalidFileException(
                    file,
                    "cannot follow the export, which is of a sharded save or of tables that had never been saved:"
                            + " save them first, and then export");
        }
        if (tables.values().stream().map(TableDelta::id).toList().containsAll(ids)) {
            return new InvalidFileException(file, "is already in the export");
        }
        return new InvalidFileException(
                file,
                "does not follow the export: its parent is "
                        + tables.values().stream().map(TableDelta::parent).toList()
                        + ", and the export is at " + ids
                        + ". A delta is missing or out of order, or this one is from another base");
    }

    private Optional<TableDelta> after(String name, TableView table) {
        return Stream.concat(Stream.ofNullable(tables.get(name)), tables.values().stream())
                .filter(delta -> delta.parent().equals(table.exported.id()) && delta.dim() == table.dim())
                .findFirst();
    }

    private static DeltaFile read(TensorReader reader) throws InvalidFileException {
        JsonValue metadata = new JsonValue(reader.metadata());
        Map<String, TableDelta> tables = new LinkedHashMap<>();
        try {
            if (!metadata.has("tables")) {
                tables.put(metadata.path("name").asText(), TableDelta.from("", metadata));
            }
            for (JsonValue name :
                    JsonValue.parse(metadata.path("tables").asText("[]")).items()) {
                tables.put(name.asText(), TableDelta.from(name.asText() + "/", metadata));
            }
            return new DeltaFile(reader.file(), tables);
        } catch (IllegalArgumentException e) {
            throw reader.unloadable(e);
        }
    }
}
