package io.mxbridge.internal.memory;

/** A block of {@code long}s. Its bounds are checked only when assertions are on, as they are in the tests. */
public final class LongArray extends Block {
    /** Makes room for this many values. Growing loses the contents. */
    public void reserve(long count) {
        reserveBytes(count * Long.BYTES);
    }

    public long get(long index) {
        return Memory.getLong(at(index));
    }

    public void set(long index, long value) {
        Memory.putLong(at(index), value);
    }

    /** The address of a value. */
    public long at(long index) {
        assert index >= 0 && index * Long.BYTES < bytes() : index;
        return address() + index * Long.BYTES;
    }
}
