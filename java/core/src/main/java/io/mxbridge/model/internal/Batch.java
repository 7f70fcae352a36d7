package io.mxbridge.model.internal;

import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * Encoded rows, ready for the arithmetic: each distinct key is listed once, and each field of each row points into that
 * list. A batch knows no table, so it can be built wherever the data is.
 */
public final class Batch {
    /** Where {@link Schema#BIAS} and {@link Schema#MISSING} are among the keys of every batch. */
    static final int BIAS = 0;

    static final int MISSING = 1;

    final int fields;
    /** For each field of each row, the position of its key. */
    final int[] positions;
    /** For each field of each row, what its weights are multiplied by. Null when that is always 1. */
    final float[] values;

    final double[] labels;
    /** The first {@link #distinct()} are in use. */
    final long[] keys;

    private final Field[] described;
    private final long[] numericKeys;
    /** An open-addressed index of positions in {@link #keys}. */
    private final int[] slots;

    private int distinct;
    private int size;

    /** An empty batch, which {@link #fill} can use again and again. */
    public Batch(Schema schema, int capacity) {
        described = schema.fields().toArray(Field[]::new);
        fields = described.length;
        if ((long) capacity * fields > 1 << 28) {
            throw new IllegalArgumentException(
                    "a batch holds at most 2^28 values, got " + capacity + " rows of " + fields + ": use fewer rows");
        }
        numericKeys = IntStream.range(0, fields).mapToLong(schema::numericKey).toArray();
        positions = new int[capacity * fields];
        values = Arrays.stream(described).anyMatch(Field::numeric) ? new float[positions.length] : null;
        labels = new double[capacity];
        keys = new long[positions.length + 2];
        slots = new int[Integer.highestOneBit(keys.length) * 4];
    }

    /** Builds a batch from rows that {@link Schema#encode} made, laid end to end. */
    public static Batch of(Schema schema, long[] cells) {
        if (cells.length % schema.cells() != 0) {
            throw new IllegalArgumentException(
                    "a row has " + schema.cells() + " cells, got " + cells.length + " in all");
        }
        Batch batch = new Batch(schema, cells.length / schema.cells());
        batch.fill(cells, cells.length / schema.cells());
        return batch;
    }

    /** Replaces the contents with the first {@code rows} encoded rows of {@code cells}. */
    public void fill(long[] cells, int rows) {
        Arrays.fill(slots, Integer.MAX_VALUE);
        distinct = 0;
        positionOf(Schema.BIAS);
        positionOf(Schema.MISSING);
        size = rows;
        for (int row = 0; row < rows; row++) {
            fillRow(cells, row);
        }
    }

    /** The number of rows. */
    public int size() {
        return size;
    }

    /** The distinct keys, those of the bias and of a missing value first. */
    public long[] keys() {
        return Arrays.copyOf(keys, distinct);
    }

    int distinct() {
        return distinct;
    }

    void requireLabels() {
        for (int row = 0; row < size; row++) {
            if (Double.isNaN(labels[row])) {
                throw new IllegalArgumentException("a row to learn from needs a label, and row " + row + " has none");
            }
        }
    }

    private void fillRow(long[] cells, int row) {
        int from = row * (fields + 1);
        int to = row * fields;
        for (int field = 0; field < fields; field++) {
            long key = cells[from + field];
            if (values != null) {
                float value = 1;
                Field column = described[field];
                if (column.numeric()) {
                    double number = Double.longBitsToDouble(key);
                    key = Double.isNaN(number) ? Schema.MISSING : numericKeys[field];
                    value = Double.isNaN(number) ? 0 : (float) ((number - column.center()) / column.scale());
                }
                values[to + field] = value;
            }
            positions[to + field] = positionOf(key);
        }
        labels[row] = Double.longBitsToDouble(cells[from + fields]);
    }

    private int positionOf(long key) {
        int mask = slots.length - 1;
        int slot = (int) key & mask; // keys are hashes already
        // An empty slot leads to the next free position, where the key waits. Only a collision branches.
        keys[distinct] = key;
        int position = Math.min(slots[slot], distinct);
        while (keys[position] != key) {
            slot = (slot + 1) & mask;
            position = Math.min(slots[slot], distinct);
        }
        slots[slot] = position;
        distinct = Math.max(distinct, position + 1);
        return position;
    }
}
