/** The model in an export. */
package io.mxbridge.serve.internal.model;
