package io.mxbridge.spark.internal.dataframe;

import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.memory.Scratch;
import io.mxbridge.model.internal.cell.Column;
import io.mxbridge.model.internal.cell.KeyReader;
import io.mxbridge.model.internal.cell.Memo;
import io.mxbridge.model.internal.schema.Field;
import io.mxbridge.model.internal.schema.Schema;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;

/** Gives Spark's internal rows the cells that {@link Schema#encode} would give their values. It serves one task. */
final class FrameEncoder {
    private static final int MOST_LABELS_REMEMBERED = 64;
    private static final int TEXT = 16;

    private final Schema schema;
    private final ColumnReader[] columns;
    /** Null for a numeric field. */
    private final KeyReader[] keys;

    private final Memo memo = new Memo();
    private final Map<Object, Long> labels = new HashMap<>();

    /** The columns are those of the fields, and then the label's. */
    FrameEncoder(Schema schema, StructType types) {
        this.schema = schema;
        columns = ColumnReader.allOf(types).toArray(ColumnReader[]::new);
        List<Field> fields = schema.fields();
        keys = fields.stream()
                .map(field -> field.numeric() ? null : new KeyReader(field.name(), field.spelling()))
                .toArray(KeyReader[]::new);
    }

    long[] encode(InternalRow row) {
        long room = Scratch.address();
        long[] cells = new long[schema.cells()];
        for (int at = 0; at < keys.length; at++) {
            cells[at] = keys[at] == null
                    ? Double.doubleToRawLongBits(columns[at].number(row))
                    : key(keys[at], columns[at], row, room);
        }
        cells[keys.length + 1] = Double.doubleToLongBits(Double.NaN);
        cells[keys.length] = label(columns[keys.length], row);
        if (Double.isNaN(Double.longBitsToDouble(cells[keys.length]))) {
            throw new IllegalArgumentException(
                    "the label '" + schema.label().name() + "' is missing in a row: fill it in, or remove such rows");
        }
        return cells;
    }

    private long key(KeyReader reader, ColumnReader column, InternalRow row, long room) {
        if (column.isNull(row)) {
            return Schema.MISSING;
        }
        if (column.holdsIntegers()) {
            return keyOf(reader, UTF8String.fromString(Long.toString(column.integer(row))), room);
        }
        UTF8String text = column.holdsText() ? column.text(row) : null;
        return text != null && text.numBytes() <= Scratch.BYTES - TEXT
                ? keyOf(reader, text, room)
                : reader.key(column.value(row));
    }

    private long keyOf(KeyReader reader, UTF8String text, long room) {
        Memory.putInt(room, 0);
        Memory.putInt(room + Integer.BYTES, text.numBytes());
        text.writeToMemory(null, room + TEXT);
        reader.write(new Column(Column.Kind.TEXT, room + TEXT, text.numBytes(), room, 0, 1, 0, 0), 0, 1, memo, room, 0);
        return Memory.getLong(room);
    }

    private long label(ColumnReader column, InternalRow row) {
        if (!schema.label().binary()) {
            return Double.doubleToRawLongBits(column.number(row));
        }
        if (labels.size() > MOST_LABELS_REMEMBERED) {
            labels.clear();
        }
        return labels.computeIfAbsent(
                column.value(row), value -> schema.encode(new Object[keys.length], value)[keys.length]);
    }
}
