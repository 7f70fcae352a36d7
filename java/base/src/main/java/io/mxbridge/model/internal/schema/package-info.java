/** A model's fields and label, and how raw values become encoded rows. */
package io.mxbridge.model.internal.schema;
