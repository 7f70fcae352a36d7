package io.mxbridge.internal.kernel;

import static io.mxbridge.internal.memory.Memory.getFloat;
import static io.mxbridge.internal.memory.Memory.getInt;
import static io.mxbridge.internal.memory.Memory.getLong;
import static io.mxbridge.internal.memory.Memory.putFloat;
import static io.mxbridge.internal.memory.Memory.putInt;

/** Moves and sums of float32 rows. This is the scalar form; {@link Kernels#rowMath} gives the fastest. */
public class RowMath {
    protected RowMath() {}

    /** {@code to = from}. */
    public void copy(long from, long to, long bytes) {
        for (long at = 0; at != bytes; at += Float.BYTES) {
            putInt(to + at, getInt(from + at));
        }
    }

    /** Copies the rows at a list of {@code count} addresses to lie {@code stride} bytes apart. */
    public final void gather(long list, int count, long to, long stride, long bytes) {
        for (int i = 0; i < count; i++) {
            long row = getLong(list + (long) i * Long.BYTES);
            if (bytes == Float.BYTES) {
                putInt(to + i * stride, getInt(row));
            } else {
                copy(row, to + i * stride, bytes);
            }
        }
    }

    /** {@code to = left + scale·right}. */
    public void addScaled(long left, float scale, long right, long to, long bytes) {
        for (long at = 0; at != bytes; at += Float.BYTES) {
            putFloat(to + at, getFloat(left + at) + scale * getFloat(right + at));
        }
    }

    /** {@code to = left + scale₀·row₀ + scale₁·row₁ + …}, for {@code count} scales and a list of as many addresses. */
    public void addRows(long left, long scales, long list, int count, long to, long bytes) {
        addRowsFrom(0, left, scales, list, count, to, bytes);
    }

    protected static void addRowsFrom(long at, long left, long scales, long list, int count, long to, long bytes) {
        for (; at != bytes; at += Float.BYTES) {
            float sum = getFloat(left + at);
            for (long i = 0; i < count; i++) {
                sum += getFloat(scales + i * Float.BYTES) * getFloat(getLong(list + i * Long.BYTES) + at);
            }
            putFloat(to + at, sum);
        }
    }

    /** The largest magnitude, or NaN if any value is NaN. */
    public float largestMagnitude(long values, long bytes) {
        // Without its sign bit, a float orders as an int does, and NaN comes above infinity.
        int largest = 0;
        for (long at = 0; at != bytes; at += Float.BYTES) {
            largest = Math.max(largest, getInt(values + at) & Integer.MAX_VALUE);
        }
        return Float.intBitsToFloat(largest);
    }
}
