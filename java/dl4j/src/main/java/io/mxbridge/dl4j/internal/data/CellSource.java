package io.mxbridge.dl4j.internal.data;

import io.mxbridge.table.InvalidFileException;
import java.io.IOException;
import java.lang.reflect.Array;
import java.nio.file.Path;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ObjLongConsumer;

/** Rows whose cells are found by their columns' names. */
@FunctionalInterface
public interface CellSource {
    /** Hands over each row. An {@link IllegalArgumentException} from the reader is given the row's place. */
    void read(List<String> columns, Consumer<Function<String, Object>> reader) throws IOException;

    /** Columns that are arrays or lists, all of one length. */
    static CellSource ofArrays(Map<String, ?> given) {
        return (columns, reader) -> {
            requireColumns(columns, new ArrayList<>(given.keySet()));
            List<List<?>> values = columns.stream()
                    .<List<?>>map(name -> items(given.get(name)))
                    .toList();
            if (values.stream().anyMatch(Objects::isNull)
                    || values.stream().map(List::size).distinct().count() > 1) {
                throw new IllegalArgumentException("the columns " + columns + " must be arrays or lists of one length");
            }
            for (int row = 0; row < values.get(0).size(); row++) {
                int at = row;
                try {
                    reader.accept(name -> values.get(columns.indexOf(name)).get(at));
                } catch (IllegalArgumentException e) {
                    throw new IllegalArgumentException("row " + row + ": " + e.getMessage(), e);
                }
            }
        };
    }

    /** Delimited files, each with its own line of names. */
    static CellSource ofFiles(List<Path> files) {
        return (columns, reader) -> {
            for (Path file : files) {
                List<String> header = new ArrayList<>();
                ObjLongConsumer<List<String>> rows = (cells, line) -> {
                    try {
                        if (header.isEmpty()) {
                            header.addAll(cells);
                            requireColumns(columns, header);
                        } else {
                            requireWidth(cells, header);
                            reader.accept(name -> cells.get(header.indexOf(name)));
                        }
                    } catch (IllegalArgumentException e) {
                        throw new IllegalArgumentException("on line " + line + ": " + e.getMessage(), e);
                    }
                };
                try {
                    new CsvFile(file, rows).read();
                } catch (IllegalArgumentException e) {
                    throw (IOException) new InvalidFileException(file, "cannot be read " + e.getMessage()).initCause(e);
                }
            }
        };
    }

    /** The items of a list or an array of any type, or null if it is neither. */
    static List<?> items(Object value) {
        if (value instanceof List<?> list) {
            return new ArrayList<>(list);
        }
        if (value == null || !value.getClass().isArray()) {
            return null;
        }
        return new AbstractList<>() {
            @Override
            public Object get(int index) {
                return Array.get(value, index);
            }

            @Override
            public int size() {
                return Array.getLength(value);
            }
        };
    }

    private static void requireColumns(List<String> wanted, List<String> present) {
        for (String name : wanted) {
            if (Collections.frequency(present, name) != 1) {
                throw new IllegalArgumentException(
                        "the data must have one column named '" + name + "', got the columns " + present);
            }
        }
    }

    /** Spreadsheets add empty columns at the end, to some lines or to all. */
    private static void requireWidth(List<String> cells, List<String> header) {
        int shared = Math.min(cells.size(), header.size());
        List<String> longer = cells.size() > shared ? cells : header;
        if (!longer.subList(shared, longer.size()).stream().allMatch(String::isEmpty)) {
            throw new IllegalArgumentException(
                    "it has " + cells.size() + " values, but there are " + header.size() + " columns");
        }
    }
}
