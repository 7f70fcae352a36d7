/**
 * What a cell of a table means: whether it is missing, and its text, number or class. This is decided here alone.
 * Python and Spark hand over columns, and Java programs hand over objects.
 */
package io.mxbridge.model.internal.cell;
