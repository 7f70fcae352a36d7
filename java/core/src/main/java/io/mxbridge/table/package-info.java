/** Embedding tables that grow with their keys, outside the Java heap, and their checkpoints. */
package io.mxbridge.table;
