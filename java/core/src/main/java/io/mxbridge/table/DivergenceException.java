package io.mxbridge.table;

import io.mxbridge.internal.Internal;

/**
 * Training produced a value that is not finite.
 *
 * <p>In a table, each such value keeps its old weight and slots, the rest of the batch is applied, and the step counts.
 */
public final class DivergenceException extends ArithmeticException {
    private static final long serialVersionUID = 1L;

    /** Creates the exception. */
    @Internal
    public DivergenceException(String message) {
        super(message);
    }
}
