package io.mxbridge.bridge.model;

import io.mxbridge.internal.JsonValue;
import io.mxbridge.model.internal.cell.Column;
import io.mxbridge.model.internal.cell.NumberReader;
import io.mxbridge.model.internal.cell.Spelling;
import io.mxbridge.model.internal.schema.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Collects the first values of some columns, from which a new model guesses its fields. */
public final class FirstRows {
    private final String[] names;
    private final List<List<Object>> values;
    private int wanted = Spelling.SAMPLE_ROWS;

    FirstRows(String[] names) {
        this.names = names;
        values = Stream.of(names).<List<Object>>map(name -> new ArrayList<>()).toList();
    }

    /** How many more rows it takes. */
    public int wanted() {
        return wanted;
    }

    /** Takes up to {@link #wanted} rows of each column, laid out as {@link CellBridge} describes. */
    public void add(long layouts, int rows) {
        List<Column> columns = CellBridge.columns(layouts, names.length);
        for (int at = 0; at < names.length; at++) {
            columns.get(at).values(Math.min(rows, wanted)).forEach(values.get(at)::add);
        }
        wanted -= Math.min(rows, wanted);
    }

    /** The field that suits each column, as JSON. Each has a {@code spelling}, in case it is to be a category. */
    public String fields(char mark, boolean eitherMark) {
        List<Map<String, Object>> fields = new ArrayList<>();
        for (int at = 0; at < names.length; at++) {
            Field field = Field.suiting(names[at], values.get(at), new NumberReader(mark, eitherMark));
            fields.add(field.toJson());
            fields.get(at).put("spelling", Spelling.suiting(values.get(at)).name());
        }
        return JsonValue.write(fields);
    }
}
