package io.mxbridge.coding.solver;

import java.util.List;

/** The three problems, each with scikit-learn's objective and parameter. */
enum Model {
    RIDGE(
            "ridge",
            Loss.SQUARED,
            Method.LBFGS,
            Method.GRADIENT_DESCENT,
            Method.BLOCK_COORDINATE_DESCENT,
            Method.SEQUENTIAL,
            Method.GOSSIP),
    LASSO("the LASSO", Loss.SQUARED, Method.PROXIMAL_GRADIENT, Method.SEQUENTIAL),
    LOGISTIC("logistic regression", Loss.LOGISTIC, Method.BLOCK_COORDINATE_DESCENT);

    final String title;
    final Loss loss;
    /** The first is the default. */
    final List<Method> methods;

    Model(String title, Loss loss, Method... methods) {
        this.title = title;
        this.loss = loss;
        this.methods = List.of(methods);
    }

    /** The weights that turn {@link Problem}'s form of the objective into this model's. */
    Problem.Terms terms(double parameter, long rows) {
        return switch (this) {
            case RIDGE -> new Problem.Terms(2, parameter, 0);
            case LASSO -> new Problem.Terms(1.0 / rows, 0, parameter * rows);
            case LOGISTIC -> new Problem.Terms(parameter, 1 / parameter, 0);
        };
    }
}
