package io.mxbridge.coding.solver;

/** A solver's objective grew instead of falling. */
public final class DivergedException extends ArithmeticException {
    private static final long serialVersionUID = 1L;

    DivergedException(String message) {
        super(message);
    }
}
