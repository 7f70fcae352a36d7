package io.mxbridge.export;

import io.mxbridge.internal.JsonValue;
import io.mxbridge.internal.Ranges;
import io.mxbridge.table.InvalidFileException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * The checkpoints of a save, one for each rank.
 *
 * @param splits by name, the number of ranks that a table was split over, where that may not be all
 */
record ShardList(List<Path> files, Map<String, Integer> splits) {
    private static final int VERSION = 1;

    /** Reads the list in the folder of {@code mxbridge.torch.save}, or of a Spark ML model. */
    static ShardList in(Path folder) throws IOException {
        Path torch = folder.resolve("manifest.json");
        Path list =
                Files.isRegularFile(torch) ? torch : folder.resolve("shards").resolve("shards.json");
        if (!Files.isRegularFile(list)) {
            throw new InvalidFileException(
                    folder,
                    "holds neither a save of mxbridge.torch nor a Spark ML model: of a pipeline, give the model's own"
                            + " folder under stages");
        }
        try {
            JsonValue json = JsonValue.parse(new String(Files.readAllBytes(list), StandardCharsets.UTF_8));
            int version =
                    json.required(list == torch ? "format_version" : "version").asInt();
            if (version != VERSION) {
                throw new IllegalArgumentException("it has version " + version + ": upgrade mxbridge");
            }
            return list == torch ? ofTorch(folder, json) : ofSpark(list.getParent(), json);
        } catch (IllegalArgumentException e) {
            throw new InvalidFileException(list, "cannot be loaded: " + e.getMessage());
        }
    }

    int ranks(String table) {
        return splits.getOrDefault(table, files.size());
    }

    private static ShardList ofTorch(Path folder, JsonValue manifest) {
        Map<String, Integer> splits = new HashMap<>();
        manifest.required("tables")
                .fields()
                .forEach((name, ranks) -> splits.put(name, (int) Ranges.closed("ranks", ranks.asLong(), 1, 1 << 20)));
        String id = manifest.required("id").asText();
        List<String> names = IntStream.range(0, splits.values().stream().reduce(0, Math::max))
                .mapToObj(rank -> "tables-" + id + "-" + rank + ".safetensors")
                .toList();
        return new ShardList(within(folder, names), splits);
    }

    private static ShardList ofSpark(Path folder, JsonValue list) {
        List<String> names =
                list.required("files").items().stream().map(JsonValue::asText).toList();
        return new ShardList(within(folder, names), Map.of());
    }

    private static List<Path> within(Path folder, List<String> names) {
        if (names.isEmpty() || names.stream().anyMatch(name -> name.contains("/"))) {
            throw new IllegalArgumentException("it must list files of its own folder, got " + names);
        }
        return names.stream().map(folder::resolve).toList();
    }
}
