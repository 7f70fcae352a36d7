/**
 * Factorization machines as Spark ML estimators. Their keys are split over the executors, so a model may be larger than
 * any one machine. Start with {@link io.mxbridge.spark.ml.FMClassifier} or {@link io.mxbridge.spark.ml.FMRegressor}.
 */
package io.mxbridge.spark.ml;
