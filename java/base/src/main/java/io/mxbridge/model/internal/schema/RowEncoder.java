package io.mxbridge.model.internal.schema;

import io.mxbridge.internal.memory.Memory;
import io.mxbridge.model.internal.cell.BagReader;
import io.mxbridge.model.internal.cell.ClassReader;
import io.mxbridge.model.internal.cell.Column;
import io.mxbridge.model.internal.cell.KeyReader;
import io.mxbridge.model.internal.cell.Memo;
import io.mxbridge.model.internal.cell.NumberReader;
import io.mxbridge.model.internal.cell.WeightReader;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Encodes one pass over a source's columns, a block at a time, as the rows that {@link Schema} describes. */
public final class RowEncoder {
    private static final int CELLS_IN_A_TILE = 1 << 10;

    /** By cell. */
    private final List<String> names;
    /** By cell: null unless it is a category's. */
    private final KeyReader[] keys;
    /** By cell: null unless it holds a number. Those that surely do share one, as a file has one decimal mark. */
    private final NumberReader[] numbers;
    /** By cell: null unless it holds a count of entries. */
    private final BagReader[] bags;

    private final NumberReader shared;
    private final ClassReader classes;
    private final int label;
    private final Memo memo = new Memo();
    /** By bag and row: the entries of the latest block. */
    private final List<long[][]> entries = new ArrayList<>();

    /** Scales and knots play no part. A label with no classes is a number, and {@code weight} is only for messages. */
    public RowEncoder(List<Field> fields, String label, String weight, List<String> classes, NumberReader numbers) {
        names = Stream.concat(fields.stream().map(Field::name), Stream.of(label, weight))
                .toList();
        this.label = fields.size();
        this.classes = classes.isEmpty() ? null : new ClassReader(classes);
        shared = numbers;
        keys = new KeyReader[names.size()];
        bags = new BagReader[names.size()];
        this.numbers = new NumberReader[names.size()];
        for (int at = 0; at < fields.size(); at++) {
            Field field = fields.get(at);
            keys[at] = field instanceof Field.Category ? field.keyReader() : null;
            bags[at] = Schema.bagReader(field);
            this.numbers[at] =
                    Schema.takesText(field) ? numbers.orText(field.keyReader()) : field.numeric() ? numbers : null;
        }
        this.numbers[this.label] = classes.isEmpty() ? numbers : null;
        this.numbers[this.label + 1] = numbers;
    }

    /**
     * Writes the cells of rows at {@code cells}, and keeps their entries for {@link #copyEntries}. A label that is
     * neither class becomes -1.
     *
     * @param columns one for each field, then one for the label unless the rows are only to be scored, and then one for
     *     the weight if there is any
     * @throws io.mxbridge.model.internal.cell.CellException if a value cannot be read
     */
    public void encode(List<Column> columns, int rows, long cells) {
        settleDecimalMarks(columns, rows);
        entries.clear();
        long stride = (long) names.size() * Long.BYTES;
        for (int at = 0; at < label; at++) {
            if (bags[at] != null) {
                long[][] found = bags[at].entries(columns.get(at), rows, memo);
                entries.add(found);
                for (int row = 0; row < rows; row++) {
                    Memory.putLong(cells + row * stride + (long) at * Long.BYTES, found[row].length / 2);
                }
            }
        }
        // The rows of a tile stay in the cache while each column is written across them.
        int tile = Math.max(CELLS_IN_A_TILE / names.size(), 16);
        for (int from = 0; from < rows; from += tile) {
            int to = Math.min(from + tile, rows);
            for (int at = 0; at < names.size(); at++) {
                write(
                        at,
                        at < columns.size() ? columns.get(at) : null,
                        from,
                        to,
                        cells + (long) at * Long.BYTES,
                        stride);
            }
        }
        for (int row = 0; row < rows && columns.size() == names.size(); row++) {
            long target = cells + row * stride + (long) label * Long.BYTES;
            if (!Double.isNaN(Memory.getDouble(target))) { // a row with no label is dropped, or refused for that
                WeightReader.check(names.get(label + 1), Memory.getDouble(target + Long.BYTES), row);
            }
        }
    }

    /** The number of entries in the latest block. */
    public long entryCount() {
        return entries.stream()
                .flatMap(Stream::of)
                .mapToLong(row -> row.length / 2)
                .sum();
    }

    /** Writes the latest block's entries, row after row. */
    public void copyEntries(long out) {
        long at = out;
        for (int row = 0; !entries.isEmpty() && row < entries.get(0).length; row++) {
            for (long[][] bag : entries) {
                Memory.copy(bag[row], at, bag[row].length);
                at += (long) bag[row].length * Long.BYTES;
            }
        }
    }

    private void write(int cell, Column column, int from, int to, long out, long stride) {
        if (column == null) {
            for (int row = from; row < to; row++) {
                Memory.putDouble(out + row * stride, Double.NaN);
            }
        } else if (keys[cell] != null) {
            keys[cell].write(column, from, to, memo, out, stride);
        } else if (numbers[cell] != null) {
            numbers[cell].write(names.get(cell), column, from, to, out, stride);
        } else if (cell == label) {
            classes.write(column, from, to, memo, out, stride);
        }
    }

    private void settleDecimalMarks(List<Column> columns, int rows) {
        List<Integer> sure = IntStream.range(0, columns.size())
                .filter(at -> numbers[at] == shared)
                .boxed()
                .toList();
        shared.settle(
                sure.stream().map(names::get).toList(),
                sure.stream().map(columns::get).toList(),
                rows);
        for (int at = 0; at < label; at++) {
            if (numbers[at] != null && numbers[at] != shared) {
                numbers[at].settle(List.of(names.get(at)), List.of(columns.get(at)), rows);
            }
        }
    }
}
