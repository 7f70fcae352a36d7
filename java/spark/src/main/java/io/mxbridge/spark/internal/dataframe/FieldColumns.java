package io.mxbridge.spark.internal.dataframe;

import io.mxbridge.model.internal.cell.Spelling;
import io.mxbridge.model.internal.schema.Field;
import io.mxbridge.model.internal.schema.Schema;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.DayTimeIntervalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;
import scala.collection.JavaConverters;
import scala.collection.Seq;

/** Finds a model's fields in a DataFrame, so that a value has the key that it would have in a CSV file. */
public final class FieldColumns {
    /** The places in the struct that an MLlib vector is stored as. A dense one has no indexes. */
    static final int INDEXES = 2;

    static final int NUMBERS = 3;

    private static final Set<String> MLLIB_VECTORS =
            Set.of("org.apache.spark.ml.linalg.VectorUDT", "org.apache.spark.mllib.linalg.VectorUDT");

    private FieldColumns() {}

    /** The columns with these names, in any case. */
    public static Column[] find(Dataset<Row> data, List<String> names) {
        return names.stream().map(name -> find(data, name).as(name)).toArray(Column[]::new);
    }

    /** The columns of a model's fields, each of which must be of a type that its field takes. */
    public static Column[] find(Dataset<Row> data, Schema schema) {
        for (Field field : schema.fields()) {
            DataType type = field(data, field.name()).dataType();
            boolean vector = field instanceof Field.Vector;
            if (!(type instanceof NullType)
                    && (isVector(type) != vector || (type instanceof ArrayType && !field.multi()))) {
                throw refusal(
                        field.name(), vector ? "vectors" : field.multi() ? "arrays or text" : "single values", type);
            }
        }
        return find(data, schema.fields().stream().map(Field::name).toList());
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

    /** The values in a row of columns that {@link #find} gave, as {@link Schema#encode} takes them. */
    public static Object[] fieldValues(Row row) {
        return Arrays.stream(values(row, row.size())).map(FieldColumns::plain).toArray();
    }

    /** The first {@code count} values of a row. */
    public static Object[] values(Row row, int count) {
        Object[] values = new Object[count];
        Arrays.setAll(values, row::get);
        return values;
    }

    /** Whether this is an MLlib vector, or a map to numbers. */
    static boolean isVector(DataType type) {
        return type instanceof MapType map
                ? map.valueType() instanceof NumericType
                : MLLIB_VECTORS.contains(type.getClass().getName());
    }

    static IllegalArgumentException refusal(String name, String allowed, DataType type) {
        return new IllegalArgumentException("the column " + Spelling.quoted(name) + " must hold " + allowed + ", got "
                + type.simpleString() + ": cast it, or leave it out");
    }

    private static Column find(Dataset<Row> data, String name) {
        StructField field = field(data, name);
        DataType type = field.dataType();
        Column column = data.col("`" + field.name().replace("`", "``") + "`");
        if (isSingle(type)) {
            return single(column, type);
        }
        if (type instanceof ArrayType array && isSingle(array.elementType())) {
            return isTime(array.elementType())
                    ? functions.transform(column, (Column item) -> single(item, array.elementType()))
                    : column;
        }
        if (type instanceof MapType map && isVector(map) && isSingle(map.keyType()) && !isTime(map.keyType())) {
            return column;
        }
        if (isVector(type) && !(type instanceof MapType)) {
            return functions.unwrap_udt(column);
        }
        throw refusal(name, "text, numbers, booleans or dates, arrays of them, or vectors", type);
    }

    private static Column single(Column column, DataType type) {
        if (type instanceof TimestampType) { // java.sql.Timestamp would pass through the JVM's zone and old calendar
            return functions.date_format(column, "yyyy-MM-dd HH:mm:ss.SSSSSSXXXXX");
        }
        return type instanceof DateType ? column.cast(DataTypes.StringType) : column;
    }

    private static boolean isTime(DataType type) {
        return type instanceof DateType || type instanceof TimestampType;
    }

    private static boolean isSingle(DataType type) {
        return isTime(type)
                || type instanceof StringType
                || type instanceof NumericType
                || type instanceof BooleanType
                || type instanceof BinaryType
                || type instanceof TimestampNTZType
                || type instanceof DayTimeIntervalType
                || type instanceof NullType;
    }

    private static Object plain(Object value) {
        if (value instanceof Row vector) {
            List<Integer> indexes = vector.isNullAt(INDEXES) ? null : vector.getList(INDEXES);
            Map<Integer, Double> entries = new LinkedHashMap<>();
            for (Double number : vector.<Double>getList(NUMBERS)) {
                entries.put(indexes == null ? entries.size() : indexes.get(entries.size()), number);
            }
            return entries;
        }
        if (value instanceof scala.collection.Map<?, ?> map) {
            return JavaConverters.mapAsJavaMap(map);
        }
        return value instanceof Seq<?> items ? JavaConverters.seqAsJavaList(items) : value;
    }
}
