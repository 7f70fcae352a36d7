/** A sharded model at rest: a file for each shard, on executors or on a Hadoop file system. */
package io.mxbridge.spark.ml.internal.store;
