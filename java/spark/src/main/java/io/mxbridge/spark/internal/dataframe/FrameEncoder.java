package io.mxbridge.spark.internal.dataframe;

import io.mxbridge.model.internal.cell.BagReader;
import io.mxbridge.model.internal.cell.KeyReader;
import io.mxbridge.model.internal.cell.Memo;
import io.mxbridge.model.internal.cell.WeightReader;
import io.mxbridge.model.internal.schema.Field;
import io.mxbridge.model.internal.schema.Schema;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;
import org.nd4j.shade.guava.primitives.Longs;

/** Gives Spark's internal rows the cells that {@link Schema#encode} would give their values. It serves one task. */
final class FrameEncoder {
    private static final int MOST_LABELS_REMEMBERED = 64;

    private final Schema schema;
    private final StructType types;
    private final int fields;
    private final ValueReader[] readers;
    /** By field: null unless it is a category. */
    private final KeyReader[] keys;
    /** By field: null unless it has entries. */
    private final Entries[] bags;

    private final Memo memo = new Memo();
    private final Map<Object, Long> labels = new HashMap<>();

    /** Reads the entries of a row whose value is not null. */
    private interface Entries {
        long[] of(InternalRow row);
    }

    /** The columns are those of the fields, then the label's, and then the weight's if there is one. */
    FrameEncoder(Schema schema, StructType types) {
        this.schema = schema;
        this.types = types;
        fields = schema.fields().size();
        readers = ValueReader.allOf(types);
        keys = schema.fields().stream()
                .map(field -> field instanceof Field.Category ? field.keyReader() : null)
                .toArray(KeyReader[]::new);
        bags = new Entries[fields];
        Arrays.setAll(bags, at -> schema.fields().get(at).multi() ? entries(at) : null);
    }

    long[] encode(InternalRow row) {
        double weight = Double.NaN;
        if (readers.length > fields + 1) {
            weight = readers[fields + 1].number(row, fields + 1);
            WeightReader.check(types.fields()[fields + 1].name(), weight, 0);
        }
        long[] cells = weight == 0 ? schema.encode(new Object[fields], null) : values(row);
        cells[fields] = label(row);
        cells[fields + 1] = Double.doubleToLongBits(weight);
        if (Double.isNaN(Double.longBitsToDouble(cells[fields]))) {
            throw new IllegalArgumentException(
                    "the label '" + schema.label().name() + "' is missing in a row: fill it in, or remove such rows");
        }
        return cells;
    }

    private long[] values(InternalRow row) {
        long[] cells = new long[schema.cells()];
        for (int at = 0; at < fields; at++) {
            if (keys[at] != null) {
                cells[at] = readers[at].key(row, at, keys[at], memo);
            } else if (bags[at] == null) {
                cells[at] = quantity(row, at);
            } else if (!row.isNullAt(at)) {
                long[] entries = bags[at].of(row);
                cells[at] = entries.length / 2;
                cells = Longs.concat(cells, entries);
            }
        }
        return cells;
    }

    private long quantity(InternalRow row, int at) {
        try {
            double number = readers[at].number(row, at);
            // Older checkpoints hold a hash of a line's cells, in which each NaN kept its own bits.
            boolean line = schema.fields().get(at) instanceof Field.Line;
            return line ? Double.doubleToRawLongBits(number) : Double.doubleToLongBits(number);
        } catch (IllegalArgumentException noNumber) { // which a guessed field takes as a key, and any other refuses
            return schema.cell(at, readers[at].value(row, at));
        }
    }

    private long label(InternalRow row) {
        if (!schema.label().binary()) {
            return Double.doubleToLongBits(readers[fields].number(row, fields));
        }
        if (labels.size() > MOST_LABELS_REMEMBERED) {
            labels.clear();
        }
        return labels.computeIfAbsent(
                readers[fields].value(row, fields), value -> schema.encode(new Object[fields], value)[fields]);
    }

    private Entries entries(int at) {
        Field field = schema.fields().get(at);
        BagReader bag = Schema.bagReader(field);
        DataType type = types.fields()[at].dataType();
        if (type instanceof ArrayType array) {
            Function<ArrayData, long[]> items = keysOf(field, array.elementType());
            return row -> bag.set(items.apply(row.getArray(at)));
        }
        if (type instanceof MapType map) {
            Function<ArrayData, long[]> indexes = keysOf(field, map.keyType());
            ValueReader reader = new ValueReader(field.name(), map.valueType());
            return row -> {
                ArrayData numbers = row.getMap(at).valueArray();
                return bag.vector(
                        indexes.apply(row.getMap(at).keyArray()),
                        IntStream.range(0, numbers.numElements())
                                .mapToDouble(item -> reader.number(numbers, item))
                                .toArray());
            };
        }
        if (type instanceof StructType stored) {
            KeyReader indexes = field.keyReader();
            return row -> vector(row.getStruct(at, stored.size()), indexes, bag);
        }
        return row -> bag.entries(readers[at].value(row, at));
    }

    private Function<ArrayData, long[]> keysOf(Field field, DataType type) {
        ValueReader reader = new ValueReader(field.name(), type);
        KeyReader itsKeys = field.keyReader();
        return items -> {
            long[] found = new long[items.numElements()];
            Arrays.setAll(found, item -> reader.key(items, item, itsKeys, memo));
            return found;
        };
    }

    private static long[] vector(InternalRow stored, KeyReader keys, BagReader bag) {
        double[] numbers = stored.getArray(FieldColumns.NUMBERS).toDoubleArray();
        ArrayData indexes = stored.isNullAt(FieldColumns.INDEXES) ? null : stored.getArray(FieldColumns.INDEXES);
        long[] found = new long[numbers.length];
        Arrays.setAll(found, item -> keys.integerKey(indexes == null ? item : indexes.getInt(item)));
        return bag.vector(found, numbers);
    }
}
