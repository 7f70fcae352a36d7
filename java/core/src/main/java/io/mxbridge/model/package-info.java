/** Factorization machines: click and rating models that take raw field values and keep their weights in tables. */
package io.mxbridge.model;
