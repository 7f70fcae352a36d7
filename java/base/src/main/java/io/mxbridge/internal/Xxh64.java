package io.mxbridge.internal;

import static io.mxbridge.internal.memory.Memory.getByte;
import static io.mxbridge.internal.memory.Memory.getInt;
import static io.mxbridge.internal.memory.Memory.getLong;

/** Yann Collet's XXH64. It is too short to be worth a library in a serving jar. */
public final class Xxh64 {
    private static final long PRIME_1 = 0x9E3779B185EBCA87L;
    private static final long PRIME_2 = 0xC2B2AE3D27D4EB4FL;
    private static final long PRIME_3 = 0x165667B19E3779F9L;
    private static final long PRIME_4 = 0x85EBCA77C2B2AE63L;
    private static final long PRIME_5 = 0x27D4EB2F165667C5L;
    private static final int STRIPE = 32;

    private Xxh64() {}

    /** Hashes {@code length} bytes off the heap, which the caller vouches for. */
    public static long hash(long from, long length, long seed) {
        // The length's bits say which steps are left. Loops would cost more to set up than a short value takes.
        long at = from + (length & -STRIPE);
        long hash = (at == from ? seed + PRIME_5 : stripes(from, at, seed)) + length;
        if ((length & 16) != 0) {
            hash = addLong(addLong(hash, getLong(at)), getLong(at + 8));
            at += 16;
        }
        if ((length & 8) != 0) {
            hash = addLong(hash, getLong(at));
            at += 8;
        }
        if ((length & 4) != 0) {
            hash = Long.rotateLeft(hash ^ Integer.toUnsignedLong(getInt(at)) * PRIME_1, 23) * PRIME_2 + PRIME_3;
            at += 4;
        }
        if ((length & 2) != 0) {
            hash = addByte(addByte(hash, getByte(at)), getByte(at + 1));
        }
        if ((length & 1) != 0) {
            hash = addByte(hash, getByte(from + length - 1));
        }
        hash = (hash ^ hash >>> 33) * PRIME_2;
        hash = (hash ^ hash >>> 29) * PRIME_3;
        return hash ^ hash >>> 32;
    }

    private static long addLong(long hash, long input) {
        return Long.rotateLeft(hash ^ round(0, input), 27) * PRIME_1 + PRIME_4;
    }

    private static long addByte(long hash, byte input) {
        return Long.rotateLeft(hash ^ Byte.toUnsignedLong(input) * PRIME_5, 11) * PRIME_1;
    }

    private static long stripes(long from, long to, long seed) {
        long a = seed + PRIME_1 + PRIME_2;
        long b = seed + PRIME_2;
        long c = seed;
        long d = seed - PRIME_1;
        for (long at = from; at < to; at += STRIPE) {
            a = round(a, getLong(at));
            b = round(b, getLong(at + 8));
            c = round(c, getLong(at + 16));
            d = round(d, getLong(at + 24));
        }
        long hash = Long.rotateLeft(a, 1) + Long.rotateLeft(b, 7) + Long.rotateLeft(c, 12) + Long.rotateLeft(d, 18);
        return merge(merge(merge(merge(hash, a), b), c), d);
    }

    private static long round(long lane, long input) {
        return Long.rotateLeft(lane + input * PRIME_2, 31) * PRIME_1;
    }

    private static long merge(long hash, long lane) {
        return (hash ^ round(0, lane)) * PRIME_1 + PRIME_4;
    }
}
