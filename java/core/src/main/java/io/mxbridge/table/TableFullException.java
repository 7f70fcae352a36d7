package io.mxbridge.table;

import io.mxbridge.internal.Internal;

/** A batch would take a table past its cap. The table is unchanged. */
public final class TableFullException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** Creates the exception. */
    @Internal
    public TableFullException(String message) {
        super(message);
    }
}
