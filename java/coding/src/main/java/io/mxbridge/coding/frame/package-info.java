/**
 * Tall matrices S with SᵀS = I, which spread each row of the data over many workers.
 *
 * <p>Choose a {@link io.mxbridge.coding.frame.Frame} for a solver, or draw one of its {@link
 * io.mxbridge.coding.frame.Encoder}s to apply it yourself.
 */
package io.mxbridge.coding.frame;
