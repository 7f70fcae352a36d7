package io.mxbridge.model.internal.schema;

import io.mxbridge.internal.JsonValue;
import java.util.List;
import java.util.Map;

/**
 * What a checkpoint, a delta or an export says of its model.
 *
 * @param json the whole entry, which has the settings too
 */
public record StoredModel(JsonValue json, Schema schema, int factors) {
    /** The model's entry in the application's metadata. */
    public static final String ENTRY = "model";

    public static final String TYPE = "factorization_machine";

    /** Whether this is the metadata of a model, and not of plain tables. Their owner may use the same entry. */
    public static boolean isIn(Map<String, String> metadata) {
        try {
            return TYPE.equals(JsonValue.parse(metadata.getOrDefault(ENTRY, "{}"))
                    .path("type")
                    .asText());
        } catch (IllegalArgumentException notJson) {
            return false;
        }
    }

    /** Reads a model's metadata, and requires that tables of these dims suit it. */
    public static StoredModel from(Map<String, String> metadata, List<Integer> dims) {
        JsonValue json = JsonValue.parse(metadata.get(ENTRY));
        Schema schema = Schema.fromJson(json);
        int factors = json.required("factors").asInt();
        if (!dims.equals(factors == 0 ? List.of(1) : List.of(1, factors))) {
            throw new IllegalArgumentException("it has " + factors + " factors, but tables of dims " + dims);
        }
        return new StoredModel(json, schema, factors);
    }
}
