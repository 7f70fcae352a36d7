/** The export file: its header, how its rows are encoded and found, and its writer. */
package io.mxbridge.internal.export;
