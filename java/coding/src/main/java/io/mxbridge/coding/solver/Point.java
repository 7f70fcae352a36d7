package io.mxbridge.coding.solver;

import io.mxbridge.coding.internal.Vectors;

/** Weights and an intercept for centred data, or a change in them. Nobody writes to the array. */
record Point(double[] weights, double intercept) {
    Point plus(double factor, Point change) {
        return new Point(Vectors.plus(weights, factor, change.weights), intercept + factor * change.intercept);
    }
}
