package io.mxbridge.model.internal;

import io.mxbridge.internal.Ranges;
import io.mxbridge.table.KeyHasher;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.nd4j.shade.jackson.databind.JsonNode;
import org.nd4j.shade.jackson.databind.node.ArrayNode;
import org.nd4j.shade.jackson.databind.node.JsonNodeFactory;
import org.nd4j.shade.jackson.databind.node.ObjectNode;

/**
 * A model's fields and label, and how raw values become an encoded row.
 *
 * <p>An encoded row is a {@code long} cell for each field and then one for the label. A categorical field's cell is its
 * key. A numeric field's, and the label's, holds the bits of a {@code double}, which is NaN if the value is missing.
 */
public final class Schema implements Serializable {
    /** The key of a missing value. It is padding in both tables. */
    static final long MISSING = 0;

    /** The key whose linear weight is the bias. It is padding in the table of factors. */
    static final long BIAS = 1;

    private static final long serialVersionUID = 1L;

    private final Field[] fields;
    private final Label label;
    private final KeyHasher[] hashers;
    private final HashMap<String, Integer> positions = new HashMap<>();

    public Schema(List<Field> fields, Label label) {
        Ranges.closed("the number of fields", fields.size(), 1, 4096);
        this.fields = fields.toArray(Field[]::new);
        this.label = label;
        hashers = fields.stream().map(field -> hasher(field.name())).toArray(KeyHasher[]::new);
        for (Field field : fields) {
            if (positions.putIfAbsent(FieldText.ofName(field.name()), positions.size()) != null) {
                throw new IllegalArgumentException("two fields are named '" + field.name() + "': rename one");
            }
        }
    }

    public List<Field> fields() {
        return List.of(fields);
    }

    public Label label() {
        return label;
    }

    /** The cells in an encoded row. */
    public int cells() {
        return fields.length + 1;
    }

    /**
     * Encodes one row.
     *
     * @param values in the order of the fields, with null for those that are missing
     * @param target the label, or null for a row that is only to be scored
     */
    public long[] encode(Object[] values, Object target) {
        if (values.length != fields.length) {
            throw new IllegalArgumentException("a row has " + fields.length + " values, got " + values.length);
        }
        long[] cells = new long[cells()];
        for (int at = 0; at < fields.length; at++) {
            cells[at] = fields[at].numeric()
                    ? Double.doubleToRawLongBits(Numbers.parse(fields[at].name(), values[at]))
                    : key(hashers[at], values[at]);
        }
        cells[fields.length] = Double.doubleToRawLongBits(target == null ? Double.NaN : label.parse(target));
        return cells;
    }

    /** Picks the fields' values out of a row by name, in any case. A field that the row lacks is missing. */
    public Object[] valuesOf(Map<String, ?> row) {
        Object[] values = new Object[fields.length];
        boolean any = row.isEmpty();
        for (Map.Entry<String, ?> entry : row.entrySet()) {
            Integer at = positions.get(entry.getKey());
            at = at == null ? positions.get(FieldText.ofName(entry.getKey())) : at;
            if (at != null) {
                values[at] = entry.getValue();
                any = true;
            }
        }
        if (!any) {
            throw new IllegalArgumentException("a row must name some of the model's fields "
                    + fields().stream().map(Field::name).toList() + ", got " + row.keySet());
        }
        return values;
    }

    /** The hasher of the field with this name. */
    public static KeyHasher hasher(String name) {
        return KeyHasher.forField(FieldText.ofName(name));
    }

    static long key(KeyHasher hasher, Object value) {
        String text = FieldText.of(value);
        return text == null ? MISSING : hasher.hash(text);
    }

    /** The one key of a numeric field: that of the empty text, which no categorical value has. */
    long numericKey(int field) {
        return hashers[field].hash("");
    }

    static Schema fromJson(JsonNode node) {
        List<Field> fields = new ArrayList<>();
        for (JsonNode field : node.required("fields")) {
            fields.add(new Field(
                    field.required("name").textValue(),
                    field.required("numeric").asBoolean(),
                    field.path("center").asDouble(0),
                    field.path("scale").asDouble(1)));
        }
        JsonNode label = node.required("label");
        List<String> classes = new ArrayList<>();
        label.required("classes").forEach(each -> classes.add(each.asText()));
        return new Schema(
                fields,
                new Label(
                        label.required("name").textValue(),
                        classes,
                        label.required("center").asDouble(),
                        label.required("scale").asDouble()));
    }

    ObjectNode toJson() {
        ObjectNode node = JsonNodeFactory.instance.objectNode();
        ArrayNode list = node.putArray("fields");
        for (Field field : fields) {
            ObjectNode entry = list.addObject().put("name", field.name()).put("numeric", field.numeric());
            if (field.numeric()) {
                entry.put("center", field.center()).put("scale", field.scale());
            }
        }
        ObjectNode target = node.putObject("label").put("name", label.name());
        label.classes().forEach(target.putArray("classes")::add);
        target.put("center", label.center()).put("scale", label.scale());
        return node;
    }
}
