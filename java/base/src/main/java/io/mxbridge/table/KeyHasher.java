package io.mxbridge.table;

import io.mxbridge.internal.Internal;
import io.mxbridge.internal.Xxh64;
import io.mxbridge.internal.memory.Block;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.memory.Scratch;
import java.io.Serializable;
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
        return hashUtf8(value.getBytes(StandardCharsets.UTF_8));
    }

    /** The key of a text that is encoded already. */
    @Internal
    public long hashUtf8(byte[] text) {
        if (text.length <= Scratch.BYTES) {
            return hash(text, Scratch.address());
        }
        try (Block room = new Block(text.length)) {
            return hash(text, room.address());
        }
    }

    /** The key of an integer, which is that of its decimal text. */
    public long hash(long value) {
        return hash(Long.toString(value));
    }

    /** The key of some UTF-8 text off the heap, which the caller vouches for. */
    @Internal
    public long hashAt(long text, long bytes) {
        return Xxh64.hash(text, bytes, seed);
    }

    /** Writes the key of each of {@code count} Arrow strings, whose offsets it does not trust. */
    @Internal
    public void hashArrow(long offsets, int offsetBytes, long count, long text, long textBytes, long out) {
        for (long i = 0; i < count; i++) {
            long from = Memory.getOffset(offsets, offsetBytes, i);
            long to = Memory.getOffset(offsets, offsetBytes, i + 1);
            if (from < 0 || to < from || to > textBytes) {
                throw new IllegalArgumentException(
                        "values must be valid Arrow strings, but row " + i + " runs from byte " + from + " to " + to);
            }
            Memory.putLong(out + i * Long.BYTES, hashAt(text + from, to - from));
        }
    }

    private long hash(byte[] text, long room) {
        Memory.copy(text, room);
        return hashAt(room, text.length);
    }
}
