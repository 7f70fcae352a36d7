package io.mxbridge.model.internal;

import static io.mxbridge.internal.memory.Memory.getByte;

import io.mxbridge.internal.memory.Memory;
import io.mxbridge.table.KeyHasher;
import java.nio.charset.StandardCharsets;

/**
 * A categorical field's values as UTF-8 off the heap: Arrow strings, or one column of the lines of a file. A value that
 * {@link FieldText} would only trim is hashed where it lies, and any other goes through it.
 *
 * @param size the bytes at {@code text}, beyond which no bound is followed
 * @param ascii whether all the text is known to be ASCII
 * @param bounds the address of int32 positions in the text. With {@code k = first + row·step}, a row's value runs from
 *     {@code bounds[k] + gap} to {@code bounds[k + 1]}
 * @param validity the address of a bit for each {@code k}, or 0 if nothing is null
 */
public record TextColumn(
        KeyHasher hasher,
        long text,
        long size,
        boolean ascii,
        long bounds,
        long first,
        long step,
        int gap,
        long validity) {
    private static final long HIGH_BITS = 0x8080808080808080L;
    private static final int LOWER_CASE = 0x20202020;
    private static final int TRUE = 't' | 'r' << 8 | 'u' << 16 | 'e' << 24;
    private static final int FALS = 'f' | 'a' << 8 | 'l' << 16 | 's' << 24;

    /** Writes the key of each row in {@code [from, to)} at {@code out + row·stride}. */
    public void writeKeys(int from, int to, long out, long stride) {
        long k = first + from * step;
        for (long cell = out + from * stride, end = out + to * stride; cell != end; cell += stride, k += step) {
            Memory.putLong(cell, isNull(k) ? Schema.MISSING : key(bound(k) + gap, bound(k + 1)));
        }
    }

    private long key(int start, int end) {
        if (start < 0 || end < start || end > size) {
            throw outside(start, end);
        }
        long from = text + start;
        long to = text + end;
        // Kept small, so that it is inlined: most values are plain, and their ends show it.
        boolean plain = ascii && to > from && getByte(from) > ' ' && getByte(to - 1) > ' ';
        return plain && !mayBeRespelt(from, to) ? hasher.hashAt(from, to - from) : keyOfAny(from, to);
    }

    private long keyOfAny(long start, long end) {
        long from = start;
        long to = end;
        while (from < to && (getByte(from) & 0xFF) <= ' ') {
            from++;
        }
        while (from < to && (getByte(to - 1) & 0xFF) <= ' ') {
            to--;
        }
        if (from >= to) {
            return Schema.MISSING;
        }
        if ((ascii || isAscii(from, to)) && !mayBeRespelt(from, to)) {
            return hasher.hashAt(from, to - from);
        }
        byte[] bytes = new byte[(int) (to - from)];
        Memory.copy(from, bytes);
        return Schema.key(hasher, new String(bytes, StandardCharsets.UTF_8));
    }

    /** Whether the value ends in ".0", or could be "true" or "false" with capitals. */
    private static boolean mayBeRespelt(long from, long to) {
        long length = to - from;
        if (length > 2 && getByte(to - 2) == '.' && getByte(to - 1) == '0') {
            return true;
        }
        if (length != 4 && length != 5) {
            return false;
        }
        int head = Memory.getInt(from) | LOWER_CASE;
        return head == TRUE || head == FALS;
    }

    private static boolean isAscii(long from, long to) {
        long bits = 0;
        long at = from;
        for (; at <= to - Long.BYTES; at += Long.BYTES) {
            bits |= Memory.getLong(at);
        }
        for (; at < to; at++) {
            bits |= getByte(at);
        }
        return (bits & HIGH_BITS) == 0;
    }

    private IllegalArgumentException outside(int start, int end) {
        return new IllegalArgumentException(
                "values must be valid Arrow strings, but one runs from byte " + start + " to " + end + " of " + size);
    }

    private boolean isNull(long k) {
        return validity != 0 && (getByte(validity + (k >>> 3)) >> (k & 7) & 1) == 0;
    }

    private int bound(long k) {
        return Memory.getInt(bounds + k * Integer.BYTES);
    }
}
