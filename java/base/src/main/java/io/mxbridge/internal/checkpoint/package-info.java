/** Checksummed safetensors files, and tables in them. The manual's page on file formats specifies what is written here. */
package io.mxbridge.internal.checkpoint;
