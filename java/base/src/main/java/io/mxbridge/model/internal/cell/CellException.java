package io.mxbridge.model.internal.cell;

/** A cell of a {@link Column} that cannot be read. Whoever gave the column knows where that row is in its source. */
public final class CellException extends IllegalArgumentException {
    private static final long serialVersionUID = 1L;

    private final int row;

    CellException(int row, String cause) {
        super(cause);
        this.row = row;
    }

    /** The row in the column, from 0. */
    public int row() {
        return row;
    }
}
