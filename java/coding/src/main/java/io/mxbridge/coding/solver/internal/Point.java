package io.mxbridge.coding.solver.internal;

import io.mxbridge.coding.internal.Vectors;

/** Weights and an intercept for centred data, or a change in them. Nobody writes to the array. */
public record Point(double[] weights, double intercept) {
    public Point plus(double factor, Point change) {
        return new Point(Vectors.plus(weights, factor, change.weights), intercept + factor * change.intercept);
    }
}
