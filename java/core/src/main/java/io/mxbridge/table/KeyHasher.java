package io.mxbridge.table;

import io.mxbridge.internal.Internal;
import io.mxbridge.internal.Xxh64;
import io.mxbridge.internal.memory.Memory;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;

/**
 * Turns a field's raw values into keys, as Python's {@code hash_keys} does.
 *
 * <p>A key is the XXH64 of the value's UTF-8 text, seeded with the XXH64 of the field's name. This never changes, since
 * stored tables depend on it.
 */
public final class KeyHasher implements Serializable {
    private static final long serialVersionUID = 1L;

    private final long seed;

    private KeyHasher(long seed) {
        this.seed = seed;
    }

    /** The hasher of a field. Equal values in different fields get different keys. */
    public static KeyHasher forField(String field) {
        return new KeyHasher(new KeyHasher(0).hash(field));
    }

    /** The key of a text. */
    public long hash(String value) {
        byte[] text = value.getBytes(StandardCharsets.UTF_8);
        return Xxh64.hash(ByteBuffer.wrap(text).order(ByteOrder.LITTLE_ENDIAN), 0, text.length, seed);
    }

    /** The key of an integer, which is that of its decimal text. */
    public long hash(long value) {
        return hash(Long.toString(value));
    }

    /** The key of the UTF-8 text in {@code [from, to)} of a little-endian buffer. */
    @Internal
    public long hash(ByteBuffer text, int from, int to) {
        return Xxh64.hash(text, from, to, seed);
    }

    /** Writes the key of each of {@code count} Arrow strings, whose offsets it does not trust. */
    @Internal
    public void hashArrow(long offsets, int offsetBytes, long count, long text, long textBytes, long out) {
        ByteBuffer window = Memory.view(text, 0);
        long origin = 0;
        for (long i = 0; i < count; i++) {
            long from = Memory.getOffset(offsets, offsetBytes, i);
            long to = Memory.getOffset(offsets, offsetBytes, i + 1);
            if (from < origin || to < from || to > textBytes || to - from > Integer.MAX_VALUE) {
                throw new IllegalArgumentException("values must be valid Arrow strings under 2 GiB, but row " + i
                        + " runs from byte " + from + " to " + to);
            }
            if (to - origin > window.capacity()) {
                origin = from;
                window = Memory.view(text + origin, (int) Math.min(textBytes - origin, Integer.MAX_VALUE));
            }
            Memory.putLong(out + i * Long.BYTES, hash(window, (int) (from - origin), (int) (to - origin)));
        }
    }
}
