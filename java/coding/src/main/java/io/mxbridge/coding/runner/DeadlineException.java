package io.mxbridge.coding.runner;

/** Too few workers answered a round before its deadline. Their tasks are cancelled, and another round may follow. */
public final class DeadlineException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    DeadlineException(String message, Throwable lastFailure) {
        super(message, lastFailure);
    }
}
