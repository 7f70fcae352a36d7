package io.mxbridge.spark.internal.dataframe;

import io.mxbridge.model.internal.cell.Spelling;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.DayTimeIntervalType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;

/** Finds a model's fields in a DataFrame, so that a value has the key that it would have in a CSV file. */
public final class FieldColumns {
    private FieldColumns() {}

    /** The columns with these names, in any case. */
    public static Column[] find(Dataset<Row> data, List<String> names) {
        return names.stream().map(name -> find(data, name).as(name)).toArray(Column[]::new);
    }

    /** The first {@code count} values of a row. */
    public static Object[] values(Row row, int count) {
        Object[] values = new Object[count];
        Arrays.setAll(values, row::get);
        return values;
    }

    /** The one column with this name, in any case. */
    public static StructField field(Dataset<Row> data, String name) {
        List<StructField> matches = Arrays.stream(data.schema().fields())
                .filter(field -> Spelling.ofName(field.name()).equals(Spelling.ofName(name)))
                .toList();
        if (matches.size() != 1) {
            throw new IllegalArgumentException("the data must have one column named '" + name + "', got "
                    + matches.size() + " among " + Arrays.toString(data.columns()));
        }
        return matches.get(0);
    }

    private static Column find(Dataset<Row> data, String name) {
        StructField field = field(data, name);
        DataType type = field.dataType();
        Column column = data.col("`" + field.name().replace("`", "``") + "`");
        if (type instanceof DateType) {
            return column.cast(DataTypes.StringType);
        }
        if (type instanceof TimestampType) { // java.sql.Timestamp would pass through the JVM's zone and old calendar
            return functions.date_format(column, "yyyy-MM-dd HH:mm:ss.SSSSSSXXXXX");
        }
        if (type instanceof StringType
                || type instanceof NumericType
                || type instanceof BooleanType
                || type instanceof BinaryType
                || type instanceof TimestampNTZType
                || type instanceof DayTimeIntervalType
                || type instanceof NullType) {
            return column;
        }
        throw new IllegalArgumentException("the column '" + name + "' must hold text, numbers, booleans or dates, got "
                + type.simpleString() + ": cast it, or leave it out");
    }
}
