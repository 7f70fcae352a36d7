package io.mxbridge.spark.ml.internal.data;

import io.mxbridge.model.internal.batch.SparseRows;
import io.mxbridge.model.internal.exchange.Targets;
import java.io.Serializable;

/**
 * What one shard has of a batch: the entries of its own keys.
 *
 * @param digest of the whole batch
 * @param targets null in all of a batch's slices but one
 */
public record Slice(long digest, SparseRows features, Targets targets) implements Serializable {}
