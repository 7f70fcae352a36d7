package io.mxbridge.coding.solver;

import java.util.Locale;

/**
 * How an {@link EncodedSolver} descends. The first three encode the rows, and end near the optimum when some workers
 * are left out. Block coordinate descent and sequential approximation end at it.
 */
public enum Method {
    /** For ridge. Nesterov's method with a safe step, or the steps of an optimizer. */
    GRADIENT_DESCENT,

    /** For ridge. It takes two rounds for each iteration, and far fewer iterations. */
    LBFGS,

    /** For the LASSO. */
    PROXIMAL_GRADIENT,

    /** For ridge and logistic regression. Each round carries one number for each row to and from each worker. */
    BLOCK_COORDINATE_DESCENT,

    /** For ridge and the LASSO. Early stages wait for fewer than k workers, and step on a low rank of the data. */
    SEQUENTIAL,

    /** For ridge. Each worker has a model of its own, and averages it with its neighbours' in a graph. */
    GOSSIP;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
