/** Scoring a DataFrame with a model whose keys stay split. */
package io.mxbridge.spark.ml.internal.score;
