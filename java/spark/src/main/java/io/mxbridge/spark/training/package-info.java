/**
 * Coded training of DL4J networks and factorization machines.
 *
 * <p>Describe it in a {@link io.mxbridge.spark.training.TrainingPlan}, and start it with {@link
 * io.mxbridge.spark.training.SparkTraining} or, with no Spark at all, {@link io.mxbridge.spark.training.ThreadTraining}.
 */
package io.mxbridge.spark.training;
