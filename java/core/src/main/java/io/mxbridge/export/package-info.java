/** Writes tables and models as the small read-only files that {@code mxbridge-serve} opens. */
package io.mxbridge.export;
