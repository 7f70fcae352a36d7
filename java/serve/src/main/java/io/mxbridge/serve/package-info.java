/** Serves exported tables and models, with no ND4J, no native code and no JVM flag. Start at {@link io.mxbridge.serve.Export}. */
package io.mxbridge.serve;
