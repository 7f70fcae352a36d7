/** Gradient codes: redundancy that recovers a sum of gradients without the slowest workers. */
package io.mxbridge.coding;
