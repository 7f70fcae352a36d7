/**
 * The machinery of an embedding table, which works on addresses. {@link io.mxbridge.internal.table.TableEngine} is the
 * way in.
 *
 * <p>A batch goes one way: {@code KeyBatch} de-duplicates its keys, {@code RowStore} finds or admits their rows, and a
 * kernel runs on each.
 */
package io.mxbridge.internal.table;
