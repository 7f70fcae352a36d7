package io.mxbridge.dl4j.internal.data;

import io.mxbridge.model.internal.cell.NumberReader;
import io.mxbridge.model.internal.cell.Spelling;
import io.mxbridge.table.KeyHasher;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Says what a cell means as an id, a list of ids, a number or a class.
 *
 * @param hashers by column, for those that are hashed
 * @param missingId what an empty id becomes, or null to refuse it
 */
public record CellReader(Map<String, KeyHasher> hashers, Long missingId, Pattern listSeparator) {
    /** pandas writes the ids of a column that has gaps as 7.0. */
    private static final Pattern INTEGER = Pattern.compile("[+-]?\\d{1,20}(\\.0+)?");

    long id(String column, Object cell) {
        if (cell == null || cell.equals("")) {
            if (missingId == null) {
                throw new IllegalArgumentException("'" + column + "' has no id: fill it in, or set a missingId");
            }
            return missingId;
        }
        boolean whole =
                cell instanceof Long || cell instanceof Integer || cell instanceof Short || cell instanceof Byte;
        KeyHasher hasher = hashers.get(column);
        if (whole) {
            long value = ((Number) cell).longValue();
            return hasher == null ? value : hasher.hash(value);
        }
        if (!(cell instanceof CharSequence text)) {
            throw new IllegalArgumentException("'" + column + "' must hold integers or text, got the "
                    + cell.getClass().getSimpleName() + " " + cell + ": floats round large ids");
        }
        return hasher == null ? parsed(column, text.toString()) : hasher.hash(text.toString());
    }

    long[] ids(String column, Object cell) {
        List<?> items = cell instanceof String text
                ? Arrays.stream(listSeparator.split(text))
                        .map(String::strip)
                        .filter(item -> !item.isEmpty())
                        .toList()
                : cell == null ? List.of() : CellSource.items(cell);
        if (items == null) {
            throw new IllegalArgumentException("'" + column + "' must hold arrays, lists or text, got " + cell);
        }
        return items.stream().mapToLong(item -> id(column, item)).toArray();
    }

    /** A cell that is an array gives all its numbers. */
    static double[] numbers(String column, Object cell) {
        List<?> items = CellSource.items(cell);
        return items == null
                ? new double[] {number(column, cell)}
                : items.stream().mapToDouble(item -> number(column, item)).toArray();
    }

    static int classNumber(String column, Object cell, int classes) {
        double number = number(column, cell);
        if (number < 0 || number >= classes || number % 1 != 0) {
            throw new IllegalArgumentException(
                    "'" + column + "' must be a class from 0 to " + (classes - 1) + ", got " + Spelling.quoted(cell));
        }
        return (int) number;
    }

    private static double number(String column, Object cell) {
        String text = cell instanceof Number ? "" : String.valueOf(cell);
        if (text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false")) {
            return Boolean.parseBoolean(text) ? 1 : 0;
        }
        double number = cell == null ? Double.NaN : NumberReader.read(column, cell);
        if (Double.isNaN(number)) {
            throw new IllegalArgumentException("'" + column + "' has no number: fill it in, or remove the row");
        }
        return number;
    }

    private static long parsed(String column, String text) {
        try {
            if (INTEGER.matcher(text).matches()) {
                String digits = text.indexOf('.') < 0 ? text : text.substring(0, text.indexOf('.'));
                return digits.startsWith("-") ? Long.parseLong(digits) : Long.parseUnsignedLong(digits);
            }
        } catch (NumberFormatException tooLarge) {
            // It gets the same message as text.
        }
        throw new IllegalArgumentException("'" + column + "' must hold 64-bit integers, got " + Spelling.quoted(text)
                + ": call hash(\"" + column + "\") if its ids are text");
    }
}
