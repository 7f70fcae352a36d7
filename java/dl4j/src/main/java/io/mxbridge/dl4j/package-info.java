/**
 * Brings the optimizers and the growing tables to DL4J: {@link io.mxbridge.dl4j.MxUpdaters} prepares a configuration for
 * the optimizers.
 */
package io.mxbridge.dl4j;
