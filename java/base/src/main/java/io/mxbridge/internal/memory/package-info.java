/**
 * Raw off-heap memory. Nothing outside this package touches {@code Unsafe} or a native pointer.
 *
 * <p>An address is a {@code long}. It always comes from a block of ours or from an array whose owner is held for the
 * length of the call, and never from a user.
 */
package io.mxbridge.internal.memory;
