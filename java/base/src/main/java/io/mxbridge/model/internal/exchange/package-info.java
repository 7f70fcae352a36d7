/** What passes between the parts of a step. Each has a few numbers for each row, however large the model is. */
package io.mxbridge.model.internal.exchange;
