/**
 * Gossip coding: each worker has a model of its own, and averages it with its neighbours' after every step.
 *
 * <p>Start from {@link io.mxbridge.coding.gossip.Gossip}.
 */
package io.mxbridge.coding.gossip;
