/** How rows become batches, and each key's entries reach its shard. */
package io.mxbridge.spark.ml.internal.data;
