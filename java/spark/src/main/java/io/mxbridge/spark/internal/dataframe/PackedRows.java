package io.mxbridge.spark.internal.dataframe;

import java.io.Serializable;
import java.util.AbstractList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.RandomAccess;

/**
 * Encoded rows, end to end in one array. Spark writes, reads and measures that at the speed of memory, where an array
 * for each row would cost it an object each. Where Spark may be set to Kryo, send it in a {@code JavaSerialized}.
 */
public final class PackedRows extends AbstractList<long[]> implements RandomAccess, Serializable {
    private static final long serialVersionUID = 1L;

    private final long[] cells;
    private final int size;
    /** Where each row starts, and where the last one ends. Null if the rows are equally long. */
    private final int[] starts;

    private PackedRows(long[] cells, int size, int[] starts) {
        this.cells = cells;
        this.size = size;
        this.starts = starts;
    }

    public static PackedRows of(List<long[]> rows) {
        int[] starts = new int[rows.size() + 1];
        boolean even = true;
        int row = 0;
        for (long[] each : rows) {
            starts[row + 1] = Math.addExact(starts[row], each.length);
            even &= each.length == starts[1];
            row++;
        }
        long[] cells = new long[starts[row]];
        row = 0;
        for (long[] each : rows) {
            System.arraycopy(each, 0, cells, starts[row++], each.length);
        }
        return new PackedRows(cells, row, even ? null : starts);
    }

    @Override
    public int size() {
        return size;
    }

    /** A copy of one row. */
    @Override
    public long[] get(int row) {
        Objects.checkIndex(row, size);
        return Arrays.copyOfRange(cells, start(row), start(row + 1));
    }

    private int start(int row) {
        return starts == null ? row * (cells.length / size) : starts[row];
    }
}
