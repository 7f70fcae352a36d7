/**
 * Chooses a gradient code and a relaunch for the delays that workers have.
 *
 * <p>Start from {@link io.mxbridge.coding.planner.Planner}.
 */
package io.mxbridge.coding.planner;
