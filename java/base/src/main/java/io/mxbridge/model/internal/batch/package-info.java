/** Encoded rows as features, and the formula that scores them. Nothing here knows where the weights are kept. */
package io.mxbridge.model.internal.batch;
