/** The versions of a served export, and how each is mapped, read and replaced. */
package io.mxbridge.serve.internal;
