package io.mxbridge.internal.memory;

import java.lang.reflect.Field;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Objects;
import sun.misc.Unsafe;

/**
 * Unchecked reads and writes at an address.
 *
 * <p>{@code Unsafe} is the one way to do this that JDK 17 to 25 share, and ND4J depends on it already.
 */
public final class Memory {
    /** The bytes of a cache line. */
    public static final int LINE = 64;

    static final Unsafe UNSAFE = unsafe();

    private static final ByteBuffer EMPTY = ByteBuffer.allocateDirect(0);
    private static final long BUFFER_ADDRESS = bufferField("address");
    private static final long BUFFER_CAPACITY = bufferField("capacity");

    private Memory() {}

    public static byte getByte(long address) {
        return UNSAFE.getByte(address);
    }

    public static void putByte(long address, int value) {
        UNSAFE.putByte(address, (byte) value);
    }

    public static short getShort(long address) {
        return UNSAFE.getShort(address);
    }

    public static void putShort(long address, short value) {
        UNSAFE.putShort(address, value);
    }

    public static int getInt(long address) {
        return UNSAFE.getInt(address);
    }

    public static void putInt(long address, int value) {
        UNSAFE.putInt(address, value);
    }

    public static long getLong(long address) {
        return UNSAFE.getLong(address);
    }

    public static void putLong(long address, long value) {
        UNSAFE.putLong(address, value);
    }

    public static float getFloat(long address) {
        return UNSAFE.getFloat(address);
    }

    public static void putFloat(long address, float value) {
        UNSAFE.putFloat(address, value);
    }

    public static double getDouble(long address) {
        return UNSAFE.getDouble(address);
    }

    public static void putDouble(long address, double value) {
        UNSAFE.putDouble(address, value);
    }

    /** Reads one of an Arrow array's offsets, which are 4 or 8 bytes wide. */
    public static long getOffset(long offsets, int width, long index) {
        return width == Long.BYTES ? getLong(offsets + index * width) : getInt(offsets + index * width);
    }

    /** Sets {@code bytes} bytes to one value. */
    public static void fill(long address, long bytes, int value) {
        UNSAFE.setMemory(address, bytes, (byte) value);
    }

    /** Allocates zeros for a constant. They are never freed. */
    public static long zerosForever(long bytes) {
        long address = alignUp(UNSAFE.allocateMemory(bytes + LINE), LINE);
        fill(address, bytes, 0);
        return address;
    }

    /** Copies between ranges that may overlap. */
    public static void copy(long from, long to, long bytes) {
        UNSAFE.copyMemory(from, to, bytes);
    }

    /** Copies a whole array off the heap. */
    public static void copy(byte[] from, long to) {
        UNSAFE.copyMemory(from, Unsafe.ARRAY_BYTE_BASE_OFFSET, null, to, from.length);
    }

    /** Fills a whole array from off the heap. */
    public static void copy(long from, byte[] to) {
        UNSAFE.copyMemory(null, from, to, Unsafe.ARRAY_BYTE_BASE_OFFSET, to.length);
    }

    /** Fills a whole array from off the heap. */
    public static void copy(long from, long[] to) {
        UNSAFE.copyMemory(null, from, to, Unsafe.ARRAY_LONG_BASE_OFFSET, (long) to.length * Long.BYTES);
    }

    /** Copies the start of an array off the heap. */
    public static void copy(float[] from, long to, int count) {
        Objects.checkFromIndexSize(0, count, from.length);
        UNSAFE.copyMemory(from, Unsafe.ARRAY_FLOAT_BASE_OFFSET, null, to, (long) count * Float.BYTES);
    }

    /** Copies the start of an array off the heap. */
    public static void copy(long[] from, long to, int count) {
        Objects.checkFromIndexSize(0, count, from.length);
        UNSAFE.copyMemory(from, Unsafe.ARRAY_LONG_BASE_OFFSET, null, to, (long) count * Long.BYTES);
    }

    /** Fills the start of an array from off the heap. */
    public static void copy(long from, float[] to, int count) {
        Objects.checkFromIndexSize(0, count, to.length);
        UNSAFE.copyMemory(null, from, to, Unsafe.ARRAY_FLOAT_BASE_OFFSET, (long) count * Float.BYTES);
    }

    /** Fills an array with {@code bytes} bytes from off the heap, and then with zeros. */
    public static void copyPadded(long from, int bytes, long[] to) {
        Objects.checkFromIndexSize(0, bytes, (long) to.length * Long.BYTES);
        Arrays.fill(to, bytes / Long.BYTES, to.length, 0);
        UNSAFE.copyMemory(null, from, to, Unsafe.ARRAY_LONG_BASE_OFFSET, bytes);
    }

    /** Views memory as a buffer in native byte order. The buffer does not own it. */
    public static ByteBuffer view(long address, int bytes) {
        // The JDK offers this only to native code, and JavaCPP refuses address 0, where the lowest window starts.
        ByteBuffer view = EMPTY.duplicate().order(ByteOrder.nativeOrder());
        UNSAFE.putLong(view, BUFFER_ADDRESS, address);
        UNSAFE.putInt(view, BUFFER_CAPACITY, bytes);
        return view.clear();
    }

    static long address(ByteBuffer direct) {
        return UNSAFE.getLong(direct, BUFFER_ADDRESS);
    }

    static long alignUp(long address, long alignment) {
        return (address + alignment - 1) & -alignment;
    }

    private static long bufferField(String name) {
        try {
            return UNSAFE.objectFieldOffset(Buffer.class.getDeclaredField(name));
        } catch (NoSuchFieldException e) {
            throw new ExceptionInInitializerError(e);
        }
    }

    private static Unsafe unsafe() {
        try {
            Field field = Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            return (Unsafe) field.get(null);
        } catch (ReflectiveOperationException e) {
            throw new ExceptionInInitializerError(e);
        }
    }
}
