package io.mxbridge.coding.solver;

import java.util.Locale;

/**
 * How an {@link EncodedSolver} descends. The first three encode the rows, and end near the optimum when some workers
 * are left out. The last encodes the features, and ends at it.
 */
public enum Method {
    /** For ridge. Nesterov's method with a safe step, or the steps of an optimizer. */
    GRADIENT_DESCENT,

    /** For ridge. It takes two rounds for each iteration, and far fewer iterations. */
    LBFGS,

    /** For the LASSO. */
    PROXIMAL_GRADIENT,

    /** For ridge and logistic regression. Each round carries one number for each row to and from each worker. */
    BLOCK_COORDINATE_DESCENT;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
