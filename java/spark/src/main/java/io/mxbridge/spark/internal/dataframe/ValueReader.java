package io.mxbridge.spark.internal.dataframe;

import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.memory.Scratch;
import io.mxbridge.model.internal.cell.Column;
import io.mxbridge.model.internal.cell.KeyReader;
import io.mxbridge.model.internal.cell.Memo;
import io.mxbridge.model.internal.cell.NumberReader;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.sql.catalyst.CatalystTypeConverters;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import scala.Function1;

/** Reads single values of one type from Spark's internal rows and arrays, the usual types without making objects. */
final class ValueReader {
    /** The bytes before a text, which say where it starts and ends. */
    private static final int BOUNDS = 2 * Integer.BYTES;
    /** Up to these, no shorter decimal stands for a whole float or double than its own digits. */
    private static final double WHOLE_FLOATS = 0x1p24;

    private static final double WHOLE_DOUBLES = 0x1p53;
    private static final int MOST_REMEMBERED = 1 << 10;

    /** A switch on this is quicker than a call that has a target for each type. */
    private enum Storage {
        LONG,
        INTEGER,
        SHORT,
        BYTE,
        DOUBLE,
        FLOAT,
        BOOLEAN,
        TEXT,
        OTHER
    }

    private final String name;
    private final DataType type;
    private final Storage storage;
    private final Function1<Object, Object> external;
    private final Map<Object, Long> known = new HashMap<>();

    /** The name is the column's. */
    ValueReader(String name, DataType type) {
        this.name = name;
        this.type = type;
        external = CatalystTypeConverters.createToScalaConverter(type);
        storage = switch (type.typeName()) {
            case "long" -> Storage.LONG;
            case "integer" -> Storage.INTEGER;
            case "short" -> Storage.SHORT;
            case "byte" -> Storage.BYTE;
            case "double" -> Storage.DOUBLE;
            case "float" -> Storage.FLOAT;
            case "boolean" -> Storage.BOOLEAN;
            default -> type instanceof StringType ? Storage.TEXT : Storage.OTHER;
        };
    }

    /** A reader for each column. */
    static ValueReader[] allOf(StructType columns) {
        return Arrays.stream(columns.fields())
                .map(column -> new ValueReader(column.name(), column.dataType()))
                .toArray(ValueReader[]::new);
    }

    /** The value as a Java program would give it, or null. */
    Object value(SpecializedGetters values, int at) {
        return values.isNullAt(at) ? null : external.apply(values.get(at, type));
    }

    /** What {@link NumberReader#read} gives for the value. */
    double number(SpecializedGetters values, int at) {
        if (values.isNullAt(at)) {
            return Double.NaN;
        }
        double number = switch (storage) {
            case LONG, INTEGER, SHORT, BYTE -> integer(values, at);
            case DOUBLE -> values.getDouble(at);
            case FLOAT -> values.getFloat(at);
            case BOOLEAN -> values.getBoolean(at) ? 1 : 0;
            case TEXT, OTHER -> NumberReader.read(name, value(values, at));
        };
        return NumberReader.withinLimit(name, number);
    }

    /** What {@link KeyReader#key(Object)} gives for the value. Each call must have the same {@code keys}. */
    long key(SpecializedGetters values, int at, KeyReader keys, Memo memo) {
        if (values.isNullAt(at)) {
            return KeyReader.MISSING;
        }
        return switch (storage) {
            case LONG, INTEGER, SHORT, BYTE -> keys.integerKey(integer(values, at));
            case DOUBLE ->
                isWhole(values.getDouble(at), WHOLE_DOUBLES)
                        ? keys.integerKey((long) values.getDouble(at))
                        : remembered(values.getDouble(at), keys);
            case FLOAT ->
                isWhole(values.getFloat(at), WHOLE_FLOATS)
                        ? keys.integerKey((long) values.getFloat(at))
                        : remembered(values.getFloat(at), keys);
            case TEXT -> textKey(values.getUTF8String(at), keys, memo);
            case BOOLEAN, OTHER -> remembered(value(values, at), keys);
        };
    }

    private long integer(SpecializedGetters values, int at) {
        return switch (storage) {
            case LONG -> values.getLong(at);
            case INTEGER -> values.getInt(at);
            case SHORT -> values.getShort(at);
            default -> values.getByte(at);
        };
    }

    /** Spelling a fraction or a time is slow, and those that are categories mostly repeat. */
    private long remembered(Object value, KeyReader keys) {
        if (known.size() > MOST_REMEMBERED) {
            known.clear();
        }
        return known.computeIfAbsent(value, keys::key);
    }

    private static boolean isWhole(double number, double limit) {
        return Math.abs(number) < limit && number == (long) number;
    }

    /** The cell readers work off the heap, so the bytes are copied there as a column of one row. */
    private static long textKey(UTF8String text, KeyReader keys, Memo memo) {
        if (text.numBytes() > Scratch.BYTES - BOUNDS) {
            return keys.key(text.toString());
        }
        long room = Scratch.address();
        Memory.putInt(room, 0);
        Memory.putInt(room + Integer.BYTES, text.numBytes());
        text.writeToMemory(null, room + BOUNDS);
        keys.write(new Column(Column.Kind.TEXT, room + BOUNDS, text.numBytes(), room, 0, 1, 0, 0), 0, 1, memo, room, 0);
        return Memory.getLong(room);
    }
}
