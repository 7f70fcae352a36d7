/**
 * Brings the optimizers and the growing tables to DL4J.
 *
 * <p>{@link io.mxbridge.dl4j.MxUpdaters} binds the optimizers to a model's weights, {@link
 * io.mxbridge.dl4j.HashEmbeddingLayer} and its kin for sequences and bags embed raw ids, {@link
 * io.mxbridge.dl4j.MxDataIterator} feeds them, and {@link io.mxbridge.dl4j.MxNetworks} saves, loads and copies a network so
 * that it trains on exactly as it would have.
 */
package io.mxbridge.dl4j;
