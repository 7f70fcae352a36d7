package io.mxbridge.internal.memory;

/** A block of {@code float}s. Its bounds are checked only when assertions are on, as they are in the tests. */
public final class FloatArray extends Block {
    /** Makes room for this many values. Growing loses the contents. */
    public void reserve(long count) {
        reserveBytes(count * Float.BYTES);
    }

    public float get(long index) {
        return Memory.getFloat(at(index));
    }

    public void set(long index, float value) {
        Memory.putFloat(at(index), value);
    }

    private long at(long index) {
        assert index >= 0 && index * Float.BYTES < bytes() : index;
        return address() + index * Float.BYTES;
    }
}
