package io.mxbridge.internal.checkpoint;

import io.mxbridge.internal.table.Patch;
import io.mxbridge.internal.table.TableEngine;
import io.mxbridge.table.InvalidFileException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Applies deltas to tables, which they name as their base did. A delta of one table fits one table under any name. */
public final class Deltas {
    private Deltas() {}

    /** Tables by name, and the application's metadata from the last of their files. */
    public record Loaded(Map<String, TableEngine> tables, Map<String, String> metadata) {}

    /**
     * Loads a checkpoint and the deltas after it, of which there may be none. A broken chain is refused before any row is read.
     *
     * @param maxBytes in place of the last stored caps of the tables that it names
     */
    public static Loaded load(CheckpointReader base, List<Path> deltas, Map<String, Long> maxBytes) throws IOException {
        Map<String, Long> caps = new HashMap<>();
        lastOf(base.tables(), deltas)
                .forEach((name, table) -> caps.put(name, table.settings().maxBytes()));
        caps.putAll(maxBytes);
        Map<String, TableEngine> tables = base.load(caps);
        try {
            Map<String, String> metadata = base.metadata();
            for (Path delta : deltas) {
                metadata = apply(tables, delta, any -> {});
            }
            return new Loaded(tables, metadata);
        } catch (IOException | RuntimeException | Error e) {
            tables.values().forEach(TableEngine::close);
            throw e;
        }
    }

    /**
     * Changes all the tables that a delta names at one moment, or none, and returns the application's metadata in it.
     *
     * @param check may first refuse that metadata, with {@link IllegalArgumentException}
     */
    public static Map<String, String> apply(
            Map<String, TableEngine> tables, Path file, Consumer<Map<String, String>> check) throws IOException {
        Map<TableEngine, Patch> patches = new LinkedHashMap<>();
        try (CheckpointReader delta = new CheckpointReader(file, FileFormat.DELTA)) {
            Map<String, StoredTable> shares = shares(delta, tables.keySet());
            check.accept(delta.metadata());
            delta.verify();
            for (Map.Entry<String, StoredTable> share : shares.entrySet()) {
                TableEngine table = tables.get(share.getKey());
                if (!patches.containsKey(table)) { // a table may have two names
                    patches.put(table, delta.patch(share.getValue(), table));
                }
            }
            Patch.applyAll(patches.values());
            return delta.metadata();
        } catch (IllegalArgumentException e) {
            throw refusal(file, e);
        } finally {
            patches.values().forEach(Patch::close);
        }
    }

    /** Writes a chain as one checkpoint of its base's form. It keeps the last ids, so the deltas to come follow it too. */
    public static void merge(Path base, List<Path> deltas, Path file) throws IOException {
        try (CheckpointReader reader = new CheckpointReader(base)) {
            Loaded merged = load(reader, deltas, Map.of());
            try {
                boolean isAlone = reader.tables().values().stream()
                        .anyMatch(table -> table.prefix().isEmpty());
                CheckpointWriter writer = isAlone
                        ? CheckpointWriter.alone(
                                merged.tables().values().iterator().next())
                        : CheckpointWriter.named(merged.tables(), merged.metadata());
                writer.save(file, SaveKind.FULL);
            } finally {
                merged.tables().values().forEach(TableEngine::close);
            }
        }
    }

    /** Follows a chain through its headers, and returns the last that is said of each table. */
    private static Map<String, StoredTable> lastOf(Map<String, StoredTable> base, List<Path> deltas)
            throws IOException {
        Map<String, StoredTable> last = new HashMap<>(base);
        for (Path file : deltas) {
            try (CheckpointReader delta = new CheckpointReader(file, FileFormat.DELTA)) {
                shares(delta, base.keySet()).forEach((name, next) -> {
                    StoredTable former = last.put(name, next);
                    next.delta().requireFollows(next.id(), former.settings().label(), former.id(), former.step());
                });
            } catch (IllegalArgumentException e) {
                throw refusal(file, e);
            }
        }
        return last;
    }

    /** What a delta has for each of these names. */
    private static Map<String, StoredTable> shares(CheckpointReader delta, Set<String> names) {
        Map<String, StoredTable> stored = delta.tables();
        if (stored.size() == 1 && names.size() == 1) {
            return Map.of(names.iterator().next(), stored.values().iterator().next());
        }
        if (!names.containsAll(stored.keySet())) {
            throw new IllegalArgumentException("it holds the tables " + stored.keySet() + ", but was given "
                    + (names.size() == 1 ? "only one" : names));
        }
        return stored;
    }

    private static InvalidFileException refusal(Path file, IllegalArgumentException cause) {
        return new InvalidFileException(file, "cannot be applied: " + cause.getMessage());
    }
}
