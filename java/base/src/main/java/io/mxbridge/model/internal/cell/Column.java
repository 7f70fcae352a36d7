package io.mxbridge.model.internal.cell;

import io.mxbridge.internal.memory.Memory;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Some rows of one column, off the heap: an Arrow array of strings, bytes or lists, or one field of the lines of a file.
 *
 * @param size the bytes at {@code data}, beyond which no bound is followed
 * @param bounds the address of int32 positions in the data. With {@code k = first + row·step}, a row's value runs from
 *     {@code bounds[k] + gap} to {@code bounds[k + 1]}
 * @param validity the address of a bit for each {@code k}, or 0 if nothing is null
 * @param items what the lists hold, or null for any other kind
 */
public record Column(
        Kind kind, long data, long size, long bounds, long first, long step, int gap, long validity, Column items) {
    /** A column of single values. */
    public Column(Kind kind, long data, long size, long bounds, long first, long step, int gap, long validity) {
        this(kind, data, size, bounds, first, step, gap, validity, null);
    }

    /**
     * A column of lists, none of which is null.
     *
     * @param offsets the address of an int32 for each row and one more, between which its items lie
     * @param values the address of a double for each item, which makes the rows sparse vectors; or 0
     */
    public static Column ofLists(Column items, long itemCount, long offsets, long values) {
        return new Column(Kind.LIST, values, itemCount, offsets, 0, 1, 0, 0, items);
    }

    /** What a value's bytes are. Arrow writes most types as text that loses nothing, so few kinds are needed. */
    public enum Kind {
        /** UTF-8, which may also be the text of an integer, a boolean, a date or a time. */
        TEXT,
        /** The text of a float or a decimal. */
        NUMBER,
        /** Bytes of no stated meaning. */
        BYTES,
        /** The 16 bytes of a UUID. */
        UUID,
        /** The text of a duration: a count, a space, and the name of a {@link ChronoUnit}. */
        DURATION,
        /** Doubles, one after another, with no bounds and with NaN for null. Only numeric fields take them. */
        DOUBLES,
        /** See {@link #ofLists}. */
        LIST
    }

    /** Returns a row's value as the object that a Java program would give for it, or null. */
    public Object value(int row) {
        if (kind == Kind.DOUBLES) {
            return doubleAt(row);
        }
        if (kind == Kind.LIST) {
            return list(row);
        }
        if (isNull(row)) {
            return null;
        }
        long from = start(row);
        byte[] bytes = new byte[(int) (end(row, from) - from)];
        Memory.copy(from, bytes);
        return switch (kind) {
            case BYTES -> bytes;
            case UUID -> Spelling.uuid(bytes);
            case NUMBER -> number(new String(bytes, StandardCharsets.UTF_8));
            case DURATION -> duration(new String(bytes, StandardCharsets.UTF_8).split(" "));
            default -> new String(bytes, StandardCharsets.UTF_8);
        };
    }

    /** The first values, each made only when it is reached. */
    public Stream<Object> values(int rows) {
        return IntStream.range(0, rows).mapToObj(this::value);
    }

    double doubleAt(int row) {
        return Memory.getDouble(data + (long) row * Double.BYTES);
    }

    int firstItem(int row) {
        int item = Memory.getInt(bounds + (long) row * Integer.BYTES);
        if (item < 0 || item > size) {
            throw outside(item, item);
        }
        return item;
    }

    boolean isNull(int row) {
        long k = first + row * step;
        return validity != 0 && (Memory.getByte(validity + (k >>> 3)) >> (k & 7) & 1) == 0;
    }

    /** The address of a value's first byte, which may be read once {@link #end} has checked it. */
    long start(int row) {
        return data + Memory.getInt(bounds + (first + row * step) * Integer.BYTES) + gap;
    }

    /** The address after a value's last byte. */
    long end(int row, long start) {
        long end = data + Memory.getInt(bounds + (first + row * step + 1) * Integer.BYTES);
        if (start < data || end < start || end > data + size) {
            throw outside(start - data, end - data);
        }
        return end;
    }

    private Object list(int row) {
        IntStream places = IntStream.range(firstItem(row), firstItem(row + 1));
        return data == 0
                ? places.mapToObj(items::value).toList()
                : places.boxed().collect(Collectors.toMap(items::value, this::doubleAt, Double::sum));
    }

    private IllegalArgumentException outside(long start, long end) {
        return new IllegalArgumentException(
                "values must be valid Arrow strings, but one runs from byte " + start + " to " + end + " of " + size);
    }

    private static Number number(String text) {
        if (text.endsWith("inf")) {
            return text.startsWith("-") ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY;
        }
        return text.endsWith("nan") ? (Number) Double.NaN : new BigDecimal(text);
    }

    private static Duration duration(String[] countAndUnit) {
        return Duration.of(Long.parseLong(countAndUnit[0]), ChronoUnit.valueOf(countAndUnit[1]));
    }
}
