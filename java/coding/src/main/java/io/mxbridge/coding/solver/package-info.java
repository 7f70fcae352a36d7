/**
 * Ridge, LASSO and logistic regression on encoded data, after Karakus, Sun, Diggavi and Yin.
 *
 * <p>The data is multiplied by a redundant frame and split among workers. Each round uses the first k answers and
 * decodes nothing. Start from {@link io.mxbridge.coding.solver.EncodedSolver}.
 */
package io.mxbridge.coding.solver;
