package io.mxbridge.internal.export;

/** IEEE 754 half precision, which the JDK converts only from version 20. Infinity and NaN never reach it. */
final class Half {
    /** From this magnitude on, a value rounds to infinity. */
    static final float OVERFLOW = 65520;

    private static final float LEAST_NORMAL = 0x1p-14f;
    private static final int DROPPED_BITS = 13;
    /** The difference between the two formats' exponent biases, in a float's exponent field. */
    private static final int REBIAS = 127 - 15 << 23;

    private Half() {}

    /** Rounds to the nearest half, and a tie to the even one. */
    static short of(float value) {
        int sign = Float.floatToRawIntBits(value) >>> 16 & 0x8000;
        float magnitude = Math.abs(value);
        if (magnitude < LEAST_NORMAL) {
            return (short) (sign | (int) Math.rint(magnitude * 0x1p24f));
        }
        int bits = Float.floatToRawIntBits(magnitude) - REBIAS;
        int underHalf = (1 << DROPPED_BITS - 1) - 1;
        return (short) (sign | bits + underHalf + (bits >> DROPPED_BITS & 1) >> DROPPED_BITS);
    }

    /** Moves the fields into a float's, and multiplies to correct the bias, which also normalises a subnormal. */
    static float value(short half) {
        return Float.intBitsToFloat(half << DROPPED_BITS & 0x8FFF_E000) * 0x1p112f;
    }
}
