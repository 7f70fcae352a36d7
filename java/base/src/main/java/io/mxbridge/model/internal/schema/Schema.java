package io.mxbridge.model.internal.schema;

import io.mxbridge.internal.JsonValue;
import io.mxbridge.internal.Ranges;
import io.mxbridge.model.internal.cell.BagReader;
import io.mxbridge.model.internal.cell.ClassReader;
import io.mxbridge.model.internal.cell.KeyReader;
import io.mxbridge.model.internal.cell.NumberReader;
import io.mxbridge.model.internal.cell.Spelling;
import io.mxbridge.model.internal.cell.WeightReader;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/**
 * A model's fields and label, and how raw values become an encoded row.
 *
 * <p>An encoded row is a {@code long} cell for each field, one for the label and one for the weight. A category's cell
 * is its key. A number's holds the bits of a {@code double}, which is NaN if the value is missing. A bag's or a vector's
 * holds the number of its entries, and those follow the cells, field by field, as {@link BagReader} makes them.
 */
public final class Schema implements Serializable {
    /** The key of a missing value. It is padding in both tables. */
    public static final long MISSING = KeyReader.MISSING;

    /** The key whose linear weight is the bias. It is padding in the table of factors. */
    public static final long BIAS = 1;

    /** That of the model files that are written. */
    public static final int VERSION = 3;

    private static final int MOST_SAMPLED_CELLS = 1 << 23;
    private static final long serialVersionUID = 1L;

    @SuppressWarnings("serial") // an immutable list is serializable
    private final List<Field> fields;

    private final String[] names;
    private final Label label;
    private final KeyReader[] keys;
    private final long[] fieldKeys;
    /** Null for a field of single values. */
    private final BagReader[] bags;

    private final boolean hasBags;
    private final int width;
    private final ClassReader classes;
    private final HashMap<String, Integer> positions = new HashMap<>();

    public Schema(List<Field> fields, Label label) {
        Ranges.closed("the number of fields", fields.size(), 1, 4096);
        this.fields = List.copyOf(fields);
        this.label = label;
        for (Field field : fields) {
            if (field.name() == null || Spelling.ofName(field.name()).isEmpty()) {
                throw new IllegalArgumentException("a field needs a name, got '" + field.name() + "'");
            }
            if (positions.putIfAbsent(Spelling.ofName(field.name()), positions.size()) != null) {
                throw new IllegalArgumentException("two fields are named '" + field.name() + "': rename one");
            }
        }
        for (int at = 0; at < fields.size(); at++) {
            positions.putIfAbsent(fields.get(at).name(), at); // a name as it was given then needs no folding
        }
        names = fields.stream().map(Field::name).toArray(String[]::new);
        keys = fields.stream().map(Field::keyReader).toArray(KeyReader[]::new);
        fieldKeys = Stream.of(keys).mapToLong(KeyReader::fieldKey).toArray();
        bags = fields.stream().map(Schema::bagReader).toArray(BagReader[]::new);
        hasBags = fields.stream().anyMatch(Field::multi);
        width = fields.stream().mapToInt(Field::width).sum();
        classes = label.binary() ? new ClassReader(label.classes()) : null;
    }

    public List<Field> fields() {
        return fields;
    }

    public List<String> names() {
        return List.of(names);
    }

    public Label label() {
        return label;
    }

    /** The cells in an encoded row. */
    public int cells() {
        return fields.size() + 2;
    }

    /** Whether rows may have entries after their cells. */
    public boolean hasBags() {
        return hasBags;
    }

    /** How many categorical fields the fields weigh as. */
    public int width() {
        return width;
    }

    /** How many of so many rows {@link #fitted} looks at. */
    public int sampleSize(long rows) {
        return (int) Math.min(rows, Math.min(Curve.SAMPLE, MOST_SAMPLED_CELLS / cells()));
    }

    /**
     * The same schema with its curves and vectors measured on some rows. Of many rows, it looks at evenly spaced ones.
     *
     * @param rows gives each of {@code count} encoded rows
     */
    public Schema fitted(int count, IntFunction<long[]> rows) {
        if (fields.stream().noneMatch(field -> field instanceof Field.Quantity || field instanceof Field.Vector)) {
            return this;
        }
        int size = sampleSize(count);
        double[][] numbers = new double[fields.size()][];
        VectorScales.Collector[] vectors = new VectorScales.Collector[fields.size()];
        Arrays.setAll(numbers, at -> fields.get(at) instanceof Field.Quantity ? new double[size] : null);
        Arrays.setAll(vectors, at -> fields.get(at) instanceof Field.Vector ? new VectorScales.Collector() : null);
        for (int taken = 0; taken < size; taken++) {
            long[] row = rows.apply((int) ((long) taken * count / size));
            for (int at = 0, entry = cells(); at < fields.size(); at++) {
                if (numbers[at] != null) {
                    numbers[at][taken] = Double.longBitsToDouble(row[at]);
                }
                for (long left = bags[at] == null ? 0 : row[at]; left > 0; left--, entry += 2) {
                    if (vectors[at] != null) {
                        vectors[at].add(row[entry], Double.longBitsToDouble(row[entry + 1]));
                    }
                }
            }
        }
        List<Field> measured = new ArrayList<>(fields);
        for (int at = 0; at < fields.size(); at++) {
            if (fields.get(at) instanceof Field.Quantity quantity) {
                measured.set(at, quantity.with(Curve.of(numbers[at])));
            } else if (vectors[at] != null) {
                measured.set(at, new Field.Vector(fields.get(at).name(), vectors[at].scales(size)));
            }
        }
        return new Schema(measured, label);
    }

    /**
     * Encodes one row, which has no weight.
     *
     * @param values in the order of the fields, with null for those that are missing
     * @param target the label, or null for a row that is only to be scored
     */
    public long[] encode(Object[] values, Object target) {
        if (values.length != fields.size()) {
            throw new IllegalArgumentException("a row has " + fields.size() + " values, got " + values.length);
        }
        long[] row = new long[cells()];
        for (int at = 0; at < values.length; at++) {
            if (bags[at] == null) {
                row[at] = cell(at, values[at]);
            } else {
                long[] entries = bags[at].entries(values[at]);
                row[at] = entries.length / 2;
                row = Arrays.copyOf(row, row.length + entries.length);
                System.arraycopy(entries, 0, row, row.length - entries.length, entries.length);
            }
        }
        row[values.length] = Double.doubleToLongBits(target(target));
        row[values.length + 1] = Double.doubleToLongBits(Double.NaN);
        return row;
    }

    /** Encodes one row with its weight. A row that weighs nothing keeps no values, so that it adds no keys. */
    public long[] encode(Object[] values, Object target, Object weight) {
        double checked = WeightReader.read("weight", weight);
        long[] row = encode(checked == 0 ? new Object[values.length] : values, target);
        row[values.length + 1] = Double.doubleToLongBits(checked);
        return row;
    }

    /** Picks the fields' values out of a row by name, in any case. A field that the row lacks is missing. */
    public Object[] valuesOf(Map<String, ?> row) {
        Object[] values = new Object[fields.size()];
        int found = 0;
        for (int at = 0; at < values.length; at++) {
            values[at] = row.get(names[at]);
            found += values[at] == null ? 0 : 1;
        }
        if (found == values.length || found == row.size()) { // no other name can matter
            return values;
        }
        boolean any = false;
        for (Map.Entry<String, ?> entry : row.entrySet()) {
            Integer at = positions.get(entry.getKey());
            at = at == null ? positions.get(Spelling.ofName(entry.getKey())) : at;
            if (at != null) {
                values[at] = entry.getValue();
                any = true;
            }
        }
        if (!any) {
            throw new IllegalArgumentException(
                    "a row must name some of the model's fields " + names() + ", got " + row.keySet());
        }
        return values;
    }

    /** The version of the model's file. A model of version 1 stays one, since its keys are spelt otherwise. */
    public int version() {
        return fields.stream().anyMatch(field -> field.spelling() == Spelling.VERSION_1) ? 1 : VERSION;
    }

    /** The key of a straight line's weights, from which a curve's keys are made too. */
    public long fieldKey(int field) {
        return fieldKeys[field];
    }

    static boolean takesText(Field field) {
        return field instanceof Field.Quantity quantity && quantity.guessed();
    }

    /** Null for a field of single values. */
    public static BagReader bagReader(Field field) {
        return field.multi()
                ? new BagReader(field.name(), field instanceof Field.Bag bag ? bag.separator() : null)
                : null;
    }

    /** The cell of a field that has a single value. */
    public long cell(int at, Object value) {
        Field field = fields.get(at);
        if (takesText(field)) {
            return NumberReader.readOrText(field.name(), value, keys[at]);
        }
        return field.numeric() ? Double.doubleToLongBits(NumberReader.read(field.name(), value)) : keys[at].key(value);
    }

    private double target(Object value) {
        if (classes == null) {
            return NumberReader.read(label.name(), value);
        }
        double target = classes.target(value);
        if (target < 0) {
            throw new IllegalArgumentException(
                    "'" + label.name() + "' must be one of " + label.classes() + ", got " + Spelling.quoted(value));
        }
        return target;
    }

    public static Schema fromJson(JsonValue node) {
        int version = node.required("version").asInt();
        if (version < 1 || version > VERSION) {
            throw new IllegalArgumentException("it has version " + version + ": upgrade mxbridge");
        }
        List<Field> fields = new ArrayList<>();
        node.required("fields").items().forEach(field -> fields.add(Field.fromJson(field, version)));
        JsonValue label = node.required("label");
        List<String> classes = new ArrayList<>();
        label.required("classes").items().forEach(each -> classes.add(each.asText()));
        return new Schema(
                fields,
                new Label(
                        label.required("name").asText(),
                        classes,
                        label.required("center").asDouble(),
                        label.required("scale").asDouble(),
                        label.path("usual_weight").asDouble(1)));
    }

    /** As plain values, for {@link JsonValue#write}. */
    public Map<String, Object> toJson() {
        Map<String, Object> target = JsonValue.object("name", label.name(), "classes", label.classes());
        target.putAll(JsonValue.object(
                "center", label.center(), "scale", label.scale(), "usual_weight", label.usualWeight()));
        return JsonValue.object("fields", fields.stream().map(Field::toJson).toList(), "label", target);
    }
}
