package io.mxbridge.internal.memory;

/** A block of {@code int}s. Its bounds are checked only when assertions are on, as they are in the tests. */
public final class IntArray extends Block {
    /** Makes room for this many values. Growing loses the contents. */
    public void reserve(long count) {
        reserveBytes(count * Integer.BYTES);
    }

    public int get(long index) {
        return Memory.getInt(at(index));
    }

    public void set(long index, int value) {
        Memory.putInt(at(index), value);
    }

    private long at(long index) {
        assert index >= 0 && index * Integer.BYTES < bytes() : index;
        return address() + index * Integer.BYTES;
    }
}
