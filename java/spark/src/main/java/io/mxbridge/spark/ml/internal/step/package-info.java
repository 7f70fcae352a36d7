/**
 * The steps of a model whose keys are split over executors.
 *
 * <p>The driver adds up the shards' answers, and appends its reply to a log. A shard is a function of its last checkpoint
 * and the log since. A task says only how far in the log a shard should be, so it may run any number of times, anywhere.
 */
package io.mxbridge.spark.ml.internal.step;
