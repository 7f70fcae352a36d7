/**
 * Runs a task on n workers and carries on as soon as enough of them have answered.
 *
 * <p>Start from {@link io.mxbridge.coding.runner.Workers}. Its back end here is threads; the Spark module has another.
 */
package io.mxbridge.coding.runner;
