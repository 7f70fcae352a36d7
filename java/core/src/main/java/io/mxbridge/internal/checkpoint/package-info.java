/** Tables as safetensors files. The manual's page on file formats specifies what is written here. */
package io.mxbridge.internal.checkpoint;
