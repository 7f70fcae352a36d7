package io.mxbridge.model.internal;

import io.mxbridge.internal.memory.Memory;
import io.mxbridge.table.KeyHasher;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/**
 * A categorical field's values as Arrow strings. A value that {@link FieldText} would only trim is hashed where it lies,
 * and any other goes through it.
 */
public final class ArrowColumn {
    private static final long HIGH_BITS = 0x8080808080808080L;
    private static final int LOWER_CASE = 0x20202020;
    private static final int TRUE = 't' | 'r' << 8 | 'u' << 16 | 'e' << 24;
    private static final int FALS = 'f' | 'a' << 8 | 'l' << 16 | 's' << 24;

    private final KeyHasher hasher;
    private final long first;
    private final long validity;
    private final long offsets;
    private final ByteBuffer text;

    /** Takes the array's offset and its three buffers, of which {@code validity} is 0 if nothing is null. */
    public ArrowColumn(String field, long first, long validity, long offsets, long text, long textBytes) {
        hasher = Schema.hasher(field);
        this.first = first;
        this.validity = validity;
        this.offsets = offsets;
        this.text = Memory.view(text, (int) Math.min(textBytes, Integer.MAX_VALUE));
    }

    /** Writes the key of each row in {@code [from, to)} at {@code out + row * stride}. */
    public void writeKeys(int from, int to, long out, long stride) {
        boolean ascii = isAscii(offset(from), offset(to));
        for (int row = from; row < to; row++) {
            long key = isNull(row) ? Schema.MISSING : key(offset(row), offset(row + 1), ascii);
            Memory.putLong(out + row * stride, key);
        }
    }

    private long key(int start, int end, boolean ascii) {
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

    private boolean isNull(int row) {
        long bit = first + row;
        return validity != 0 && (Memory.getByte(validity + (bit >>> 3)) >> (bit & 7) & 1) == 0;
    }

    private int offset(int row) {
        return Memory.getInt(offsets + (first + row) * Integer.BYTES);
    }
}
