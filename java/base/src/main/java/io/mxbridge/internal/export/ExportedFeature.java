package io.mxbridge.internal.export;

import io.mxbridge.internal.JsonValue;
import io.mxbridge.table.Combiner;
import java.util.Locale;
import java.util.Map;

/**
 * One feature of an exported group.
 *
 * @param table the name of its table in the file
 * @param combiner null for a plain feature
 */
public record ExportedFeature(String name, String table, Combiner combiner) {
    static ExportedFeature from(JsonValue json) {
        String combiner = json.path("combiner").asText().toUpperCase(Locale.ROOT);
        return new ExportedFeature(
                json.required("name").asText(),
                json.required("table").asText(),
                combiner.isEmpty() ? null : Combiner.valueOf(combiner));
    }

    public Map<String, Object> toJson() {
        String how = combiner == null ? null : combiner.name().toLowerCase(Locale.ROOT);
        return JsonValue.object("name", name, "table", table, "combiner", how);
    }
}
