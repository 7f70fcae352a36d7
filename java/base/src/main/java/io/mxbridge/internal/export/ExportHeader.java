package io.mxbridge.internal.export;

import io.mxbridge.internal.JsonValue;
import io.mxbridge.internal.checkpoint.TensorInfo;
import io.mxbridge.internal.checkpoint.TensorReader;
import io.mxbridge.table.Precision;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/**
 * What an export's metadata says.
 *
 * @param precision as it was asked for. A table of short rows may be stored wider
 * @param features those of a group, or none
 * @param application the text that belongs to whoever saved the tables, such as a model's settings
 */
public record ExportHeader(
        Precision precision,
        Map<String, ExportedTable> tables,
        List<ExportedFeature> features,
        Map<String, String> application) {
    public ExportHeader {
        tables = Collections.unmodifiableMap(tables);
        application = Collections.unmodifiableMap(new TreeMap<>(application));
        for (ExportedFeature feature : features) {
            if (!tables.containsKey(feature.table())) {
                throw new IllegalArgumentException("feature '" + feature.name() + "' has no table");
            }
        }
    }

    /** Reads an open export's metadata, and holds its tensors and its length to that. */
    public static ExportHeader read(TensorReader reader) throws IOException {
        try {
            ExportHeader header = from(new JsonValue(reader.metadata()));
            reader.expect(header.tensors());
            return header;
        } catch (IllegalArgumentException | ArithmeticException e) {
            throw reader.unloadable(e);
        }
    }

    /** How files and Python spell a precision. */
    public static String name(Precision precision) {
        return precision.name().toLowerCase(Locale.ROOT);
    }

    public static Precision precision(String name) {
        for (Precision precision : Precision.values()) {
            if (name(precision).equals(name)) {
                return precision;
            }
        }
        throw new IllegalArgumentException("precision must be 'fp32', 'fp16' or 'int8', got '" + name + "'");
    }

    List<TensorInfo> tensors() {
        return tables.values().stream()
                .flatMap(table -> table.tensors().stream())
                .toList();
    }

    Map<String, String> describe() {
        Map<String, String> metadata = new LinkedHashMap<>();
        metadata.put("precision", name(precision));
        tables.forEach((name, table) -> {
            table.describe(metadata);
            if (table.prefix().isEmpty()) {
                metadata.put("name", name);
            }
        });
        if (!metadata.containsKey("name")) {
            metadata.put("tables", JsonValue.write(tables.keySet()));
            metadata.put("application", JsonValue.write(application));
        }
        if (!features.isEmpty()) {
            metadata.put(
                    "features",
                    JsonValue.write(
                            features.stream().map(ExportedFeature::toJson).toList()));
        }
        return metadata;
    }

    private static ExportHeader from(JsonValue metadata) {
        Map<String, ExportedTable> tables = new LinkedHashMap<>();
        if (!metadata.has("tables")) {
            tables.put(metadata.required("name").asText(), ExportedTable.from("", metadata));
        }
        for (JsonValue name :
                JsonValue.parse(metadata.path("tables").asText("[]")).items()) {
            tables.put(name.asText(), ExportedTable.from(name.asText() + "/", metadata));
        }
        List<ExportedFeature> features = new ArrayList<>();
        JsonValue.parse(metadata.path("features").asText("[]"))
                .items()
                .forEach(feature -> features.add(ExportedFeature.from(feature)));
        return new ExportHeader(
                precision(metadata.required("precision").asText()),
                tables,
                List.copyOf(features),
                JsonValue.parse(metadata.path("application").asText("{}")).texts());
    }
}
