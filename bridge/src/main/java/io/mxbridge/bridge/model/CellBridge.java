package io.mxbridge.bridge.model;

import io.mxbridge.internal.JsonValue;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.model.internal.cell.CellException;
import io.mxbridge.model.internal.cell.ClassReader;
import io.mxbridge.model.internal.cell.Column;
import io.mxbridge.model.internal.cell.NumberReader;
import io.mxbridge.model.internal.cell.Spelling;
import io.mxbridge.model.internal.schema.Field;
import io.mxbridge.model.internal.schema.RowEncoder;
import io.mxbridge.model.internal.schema.Schema;
import java.util.ArrayList;
import java.util.List;

/**
 * Reads the cells of columns that Python holds. Columns cross as {@code layouts}: the address of eight longs for each,
 * which are the components of a {@link Column}, its kind by ordinal. A column of lists is followed by that of its items.
 */
public final class CellBridge {
    private static final int LONGS = 8;

    private CellBridge() {}

    public static FirstRows firstRows(String[] names) {
        return new FirstRows(names);
    }

    /** The class of each row of one column, or null where the label is missing. */
    public static String[] classes(long layout, int rows) {
        return column(layout).values(rows).map(ClassReader::classOf).toArray(String[]::new);
    }

    /** The one text of each row of one column as a category, or null where it is missing. */
    public static String[] texts(long layout, int rows) {
        return column(layout).values(rows).map(Spelling.TEXT::of).toArray(String[]::new);
    }

    /** The name that a model gives each row of one column as a class. Text is its own name. */
    public static String[] classNames(long layout, int rows) {
        return column(layout)
                .values(rows)
                .map(value -> value instanceof String text ? text : Spelling.TEXT.of(value))
                .toArray(String[]::new);
    }

    /** See {@link ClassReader#target}. */
    public static double[] targets(String[] classes, long layout, int rows) {
        ClassReader reader = new ClassReader(List.of(classes));
        return column(layout).values(rows).mapToDouble(reader::target).toArray();
    }

    /** The negative class, and then the positive one. */
    public static String[] ordered(String[] classes) {
        return ClassReader.ordered(List.of(classes)).toArray(String[]::new);
    }

    public static boolean isQuantity(String label) {
        return ClassReader.isQuantity(label);
    }

    /** The fields are JSON, as {@link ModelBridge#create} takes them. */
    public static RowEncoder encoder(
            String fields, String label, String weight, String[] classes, char mark, boolean eitherMark) {
        List<Field> parsed = fields(fields);
        return new RowEncoder(parsed, label, weight, List.of(classes), new NumberReader(mark, eitherMark));
    }

    /** Returns null, or why a cell cannot be read. */
    public static CellException encode(RowEncoder encoder, long layouts, int columns, int rows, long cells) {
        try {
            encoder.encode(columns(layouts, columns), rows, cells);
            return null;
        } catch (CellException refusal) {
            return refusal;
        }
    }

    static List<Field> fields(String json) {
        return JsonValue.parse(json).items().stream()
                .map(node -> Field.fromJson(node, Schema.VERSION))
                .toList();
    }

    static List<Column> columns(long layouts, int count) {
        List<Column> columns = new ArrayList<>();
        for (long at = layouts; columns.size() < count; at += LONGS * Long.BYTES) {
            Column column = column(at);
            columns.add(column);
            at += column.items() == null ? 0 : LONGS * Long.BYTES;
        }
        return columns;
    }

    private static Column column(long layout) {
        long[] of = new long[LONGS];
        Memory.copy(layout, of);
        Column.Kind kind = Column.Kind.values()[(int) of[0]];
        return kind == Column.Kind.LIST
                ? Column.ofLists(column(layout + LONGS * Long.BYTES), of[2], of[3], of[1])
                : new Column(kind, of[1], of[2], of[3], of[4], of[5], (int) of[6], of[7]);
    }
}
