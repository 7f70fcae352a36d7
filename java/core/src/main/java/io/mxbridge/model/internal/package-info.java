/** The parts of the factorization machine, shared with the Python bridge and the Spark trainer. Not an API. */
package io.mxbridge.model.internal;
