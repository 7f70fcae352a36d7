package io.mxbridge.model.internal.exchange;

/**
 * All that the gradients of any key need to know of the other keys and of the labels.
 *
 * @param slopes of the loss by each row's output, times its pull
 * @param weights as in {@link Targets}
 * @param pulls the same
 * @param factorSums by row and factor: {@code Σ v·x} over all keys
 */
public record Residuals(float[] slopes, float[] weights, float[] pulls, double[] factorSums) {}
