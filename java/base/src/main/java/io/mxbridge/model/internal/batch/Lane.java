package io.mxbridge.model.internal.batch;

import java.io.Serializable;

/**
 * Some of a field's features in a {@link Batch}. A category has one lane, with an entry for each row. A curve has three,
 * and a bag one whose entries name their rows. The arrays may be longer than {@link #size}.
 */
public final class Lane implements Serializable {
    private static final long serialVersionUID = 1L;

    final int field;
    /** Whether a value may lie any number of deviations out. */
    public final boolean unbounded;

    public int size;
    /** By entry: its row. Null if entry i belongs to row i. */
    int[] rows;
    /** By entry: the position of its key among the batch's. */
    public int[] positions;
    /** By entry: what the key's weights are multiplied by. Null if that is always 1. */
    public float[] values;

    Lane(int field, int capacity, boolean valued, boolean unbounded) {
        this.field = field;
        this.unbounded = unbounded;
        positions = new int[capacity];
        values = valued ? new float[capacity] : null;
    }

    /** Whether each row has one entry, whose value is 1. */
    public boolean isPlain() {
        return rows == null && values == null;
    }

    public int row(int entry) {
        return rows == null ? entry : rows[entry];
    }

    public float value(int entry) {
        return values == null ? 1 : values[entry];
    }

    /** Makes room for entries that name their rows. */
    void reserve(int entries) {
        if (rows == null || rows.length < entries) {
            rows = new int[entries + entries / 4];
            positions = new int[rows.length];
            values = new float[rows.length];
        }
    }
}
