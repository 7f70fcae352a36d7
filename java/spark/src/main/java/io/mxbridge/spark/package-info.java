/** Training on Apache Spark without waiting for the slowest worker. */
package io.mxbridge.spark;
