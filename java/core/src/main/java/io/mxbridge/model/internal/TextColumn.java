package io.mxbridge.model.internal;

import io.mxbridge.internal.memory.Memory;
import io.mxbridge.table.KeyHasher;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/**
 * A categorical field's values as UTF-8 off the heap: Arrow strings, or one column of the lines of a file. A value that
 * {@link FieldText} would only trim is hashed where it lies, and any other goes through it.
 *
 * @param ascii whether all the text is known to be ASCII
 * @param bounds the address of int32 positions in the text. With {@code k = first + row·step}, a row's value runs from
 *     {@code bounds[k] + gap} to {@code bounds[k + 1]}
 * @param validity the address of a bit for each {@code k}, or 0 if nothing is null
 */
public record TextColumn(
        KeyHasher hasher, ByteBuffer text, boolean ascii, long bounds, long first, long step, int gap, long validity) {
    private static final long HIGH_BITS = 0x8080808080808080L;
    private static final int LOWER_CASE = 0x20202020;
    private static final int TRUE = 't' | 'r' << 8 | 'u' << 16 | 'e' << 24;
    private static final int FALS = 'f' | 'a' << 8 | 'l' << 16 | 's' << 24;

    /** Writes the key of each row in {@code [from, to)} at {@code out + row·stride}. */
    public void writeKeys(int from, int to, long out, long stride) {
        for (int row = from; row < to; row++) {
            long k = first + row * step;
            Memory.putLong(out + row * stride, isNull(k) ? Schema.MISSING : key(bound(k) + gap, bound(k + 1)));
        }
    }

    private long key(int from, int to) {
        // Kept small, so that it is inlined: most values are plain, and their ends show it.
        boolean plain = ascii && to > from && text.get(from) > ' ' && text.get(to - 1) > ' ';
        return plain && !mayBeRespelt(from, to) ? hasher.hash(text, from, to) : keyOfAny(from, to);
    }

    private long keyOfAny(int start, int end) {
        int from = start;
        int to = end;
        while (from < to && (text.get(from) & 0xFF) <= ' ') {
            from++;
        }
        while (from < to && (text.get(to - 1) & 0xFF) <= ' ') {
            to--;
        }
        if (from >= to) {
            return Schema.MISSING;
        }
        if ((ascii || isAscii(from, to)) && !mayBeRespelt(from, to)) {
            return hasher.hash(text, from, to);
        }
        byte[] bytes = new byte[to - from];
        text.get(from, bytes);
        return Schema.key(hasher, new String(bytes, StandardCharsets.UTF_8));
    }

    /** Whether the value ends in ".0", or could be "true" or "false" with capitals. */
    private boolean mayBeRespelt(int from, int to) {
        int length = to - from;
        if (length > 2 && text.get(to - 2) == '.' && text.get(to - 1) == '0') {
            return true;
        }
        if (length != 4 && length != 5) {
            return false;
        }
        int head = text.getInt(from) | LOWER_CASE;
        return head == TRUE || head == FALS;
    }

    private boolean isAscii(int from, int to) {
        long bits = 0;
        int at = from;
        for (; at <= to - Long.BYTES; at += Long.BYTES) {
            bits |= text.getLong(at);
        }
        for (; at < to; at++) {
            bits |= text.get(at);
        }
        return (bits & HIGH_BITS) == 0;
    }

    private boolean isNull(long k) {
        return validity != 0 && (Memory.getByte(validity + (k >>> 3)) >> (k & 7) & 1) == 0;
    }

    private int bound(long k) {
        return Memory.getInt(bounds + k * Integer.BYTES);
    }
}
