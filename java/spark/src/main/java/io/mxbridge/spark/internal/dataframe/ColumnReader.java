package io.mxbridge.spark.internal.dataframe;

import io.mxbridge.model.internal.cell.NumberReader;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.CatalystTypeConverters;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import scala.Function1;

/** Reads one column of Spark's internal rows, the usual types without making an object of each value. */
final class ColumnReader {
    /** A switch on this is quicker than a call that has a target for each type. */
    private enum Storage {
        LONG,
        INTEGER,
        SHORT,
        BYTE,
        DOUBLE,
        FLOAT,
        TEXT,
        OTHER
    }

    private final String name;
    private final int at;
    private final DataType type;
    private final Storage storage;
    private final Function1<Object, Object> external;

    private ColumnReader(StructField column, int at) {
        this.at = at;
        name = column.name();
        type = column.dataType();
        external = CatalystTypeConverters.createToScalaConverter(type);
        storage = switch (type.typeName()) {
            case "long" -> Storage.LONG;
            case "integer" -> Storage.INTEGER;
            case "short" -> Storage.SHORT;
            case "byte" -> Storage.BYTE;
            case "double" -> Storage.DOUBLE;
            case "float" -> Storage.FLOAT;
            default -> type instanceof StringType ? Storage.TEXT : Storage.OTHER;
        };
    }

    static List<ColumnReader> allOf(StructType columns) {
        return IntStream.range(0, columns.size())
                .mapToObj(at -> new ColumnReader(columns.fields()[at], at))
                .toList();
    }

    String name() {
        return name;
    }

    boolean isNull(InternalRow row) {
        return row.isNullAt(at);
    }

    boolean holdsIntegers() {
        return storage.compareTo(Storage.BYTE) <= 0;
    }

    boolean holdsText() {
        return storage == Storage.TEXT;
    }

    long integer(InternalRow row) {
        return switch (storage) {
            case LONG -> row.getLong(at);
            case INTEGER -> row.getInt(at);
            case SHORT -> row.getShort(at);
            default -> row.getByte(at);
        };
    }

    /** A view, which the next row overwrites. */
    UTF8String text(InternalRow row) {
        return row.getUTF8String(at);
    }

    /** What {@link NumberReader#read} gives. */
    double number(InternalRow row) {
        double number = isNull(row)
                ? Double.NaN
                : switch (storage) {
                    case DOUBLE -> row.getDouble(at);
                    case FLOAT -> row.getFloat(at);
                    case TEXT, OTHER -> NumberReader.read(name, value(row));
                    default -> integer(row);
                };
        return Math.abs(number) > 1e30 ? NumberReader.read(name, number) : number;
    }

    /** The value as a Java program would give it, or null. */
    Object value(InternalRow row) {
        return isNull(row) ? null : external.apply(row.get(at, type));
    }
}
