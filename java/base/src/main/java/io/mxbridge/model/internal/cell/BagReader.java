package io.mxbridge.model.internal.cell;

import static io.mxbridge.model.internal.cell.Spelling.quoted;

import io.mxbridge.internal.JsonValue;
import io.mxbridge.internal.memory.Block;
import io.mxbridge.internal.memory.Memory;
import java.io.Serializable;
import java.lang.reflect.Array;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Turns the values of a field that has many in a row into entries: a key, and then the bits of its double.
 *
 * <p>A list, or separated text, is a set. Its keys are sorted, and each of the {@code n} has {@code 1/√n}. A sparse
 * vector keeps its values, less the zeros.
 */
public final class BagReader implements Serializable {
    /** The most entries in one row of a field. */
    public static final int LIMIT = 1 << 20;

    private static final long serialVersionUID = 1L;

    private final String name;
    private final KeyReader keys;
    /** Null for a vector. */
    private final String separator;

    /** Reads sets or, with no separator, vectors. */
    public BagReader(String name, String separator) {
        this.name = name;
        this.separator = separator;
        keys = new KeyReader(name, Spelling.TEXT);
    }

    /** The entries of a collection, an array or separated text, or of a map from indexes to numbers. */
    public long[] entries(Object value) {
        if (value == null) {
            return new long[0];
        }
        if (separator != null) {
            return set(items(value).stream().mapToLong(keys::key).toArray());
        }
        if (!(value instanceof Map<?, ?> vector)) {
            throw new IllegalArgumentException(quoted(name) + " must map indexes to numbers, got " + quoted(value));
        }
        return vector(
                vector.keySet().stream().mapToLong(keys::key).toArray(),
                vector.values().stream()
                        .mapToDouble(number -> NumberReader.read(name, number))
                        .toArray());
    }

    /** The entries of each of a column's first rows. */
    public long[][] entries(Column column, int rows, Memo memo) {
        long[][] entries = new long[rows][];
        try (Block bounds = new Block();
                Block hashes = new Block()) {
            for (int row = 0; row < rows; row++) {
                try {
                    entries[row] = entriesOf(column, row, memo, bounds, hashes);
                } catch (IllegalArgumentException refusal) {
                    throw new CellException(row, refusal.getMessage());
                }
            }
        }
        return entries;
    }

    /** Hashes the items of lists and of text where they lie. */
    private long[] entriesOf(Column column, int row, Memo memo, Block bounds, Block hashes) {
        if (column.kind() == Column.Kind.LIST && (separator == null) == (column.data() != 0)) {
            int first = column.firstItem(row);
            long[] found = hash(column.items(), first, column.firstItem(row + 1), memo, hashes);
            return separator != null
                    ? set(found)
                    : vector(
                            found,
                            IntStream.range(first, first + found.length)
                                    .mapToDouble(column::doubleAt)
                                    .toArray());
        }
        if (column.kind() != Column.Kind.TEXT || separator == null || column.isNull(row) || mayBeAList(column, row)) {
            return entries(column.value(row));
        }
        int count = split(column, row, bounds);
        Column items = new Column(Column.Kind.TEXT, column.data(), column.size(), bounds.address(), 0, 2, 0, 0);
        return set(hash(items, 0, count, memo, hashes));
    }

    private long[] hash(Column items, int from, int to, Memo memo, Block hashes) {
        long[] found = new long[withinLimit(to - from)];
        long address = hashes.reserveBytes((long) found.length * Long.BYTES);
        keys.write(items, from, to, memo, address - (long) from * Long.BYTES, Long.BYTES);
        Memory.copy(address, found);
        return found;
    }

    /** Writes the start and the end of each item of a row's text, and returns their number. */
    private int split(Column column, int row, Block bounds) {
        byte[] mark = separator.getBytes(StandardCharsets.UTF_8);
        long start = column.start(row);
        long end = column.end(row, start);
        long out = bounds.reserveBytes((end - start + 1) * 2 * Integer.BYTES);
        int count = 0;
        for (long at = start; at <= end; at++) {
            if (at == end || startsWith(at, end, mark)) {
                Memory.putInt(out + 2L * count * Integer.BYTES, (int) (start - column.data()));
                Memory.putInt(out + (2L * count++ + 1) * Integer.BYTES, (int) (at - column.data()));
                start = at + mark.length;
                at = start - 1;
            }
        }
        return count;
    }

    private static boolean startsWith(long at, long end, byte[] mark) {
        int matched = 0;
        while (matched < mark.length && at + matched < end && Memory.getByte(at + matched) == mark[matched]) {
            matched++;
        }
        return matched == mark.length;
    }

    private static boolean mayBeAList(Column column, int row) {
        long start = column.start(row);
        return column.end(row, start) > start && (Memory.getByte(start) == '[' || Memory.getByte(start) <= ' ');
    }

    private Collection<?> items(Object value) {
        if (value instanceof String text) {
            return Spelling.tidy(text).startsWith("[") ? listed(Spelling.tidy(text)) : separated(text);
        }
        if (value.getClass().isArray() && !(value instanceof byte[])) { // bytes are one value
            return IntStream.range(0, Array.getLength(value))
                    .mapToObj(at -> Array.get(value, at))
                    .toList();
        }
        return value instanceof Collection<?> items ? items : List.of(value);
    }

    private List<String> separated(String text) {
        return List.of(text.split(Pattern.quote(separator)));
    }

    /** A list column that was saved as CSV has the text {@code ['a', 'b']} or {@code [1, 2]}. */
    private List<?> listed(String text) {
        try {
            List<?> items = (List<?>) JsonValue.parseEitherQuote(text).plain();
            return items.stream().anyMatch(item -> item instanceof Collection || item instanceof Map)
                    ? separated(text)
                    : items;
        } catch (IllegalArgumentException notAList) {
            return separated(text);
        }
    }

    /** The entries of a set, given the key of each of its items. */
    public long[] set(long[] found) {
        Arrays.sort(found);
        long[] entries = new long[2 * withinLimit(found.length)];
        int count = 0;
        for (int at = 0; at < found.length; at++) {
            if (found[at] != KeyReader.MISSING && (at == 0 || found[at] != found[at - 1])) {
                entries[2 * count++] = found[at];
            }
        }
        for (int at = 0; at < count; at++) {
            entries[2 * at + 1] = Double.doubleToRawLongBits(1 / Math.sqrt(count));
        }
        return count == found.length ? entries : Arrays.copyOf(entries, 2 * count);
    }

    /** The entries of a vector, given the key of each of its indexes. */
    public long[] vector(long[] found, double[] values) {
        long[] entries = new long[2 * withinLimit(found.length)];
        int used = 0;
        for (int at = 0; at < found.length; at++) {
            if (found[at] != KeyReader.MISSING && Math.abs(NumberReader.withinLimit(name, values[at])) > 0) {
                entries[used++] = found[at];
                entries[used++] = Double.doubleToRawLongBits(values[at]);
            }
        }
        return used == entries.length ? entries : Arrays.copyOf(entries, used);
    }

    private int withinLimit(int count) {
        if (count > LIMIT) {
            throw new IllegalArgumentException(
                    "a row may have " + LIMIT + " values in column " + quoted(name) + ", got " + count);
        }
        return count;
    }
}
