package io.mxbridge.internal.kernel;

import static java.lang.invoke.MethodType.methodType;

import io.mxbridge.internal.memory.Memory;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorShape;
import jdk.incubator.vector.VectorSpecies;

/**
 * Vector loads and stores at a raw address, on every JDK from one source.
 *
 * <p>The Vector API reaches memory through a {@code ByteBuffer} up to JDK 18, and through a {@code MemorySegment}
 * after. Constant method handles hide the difference at no cost. From JDK 22 one segment spans all addresses. Before
 * that, an address is reached through a window, of which one starts at each GiB.
 */
public final class Regions {
    /** At most 256 bits: the kernels wait for memory, and wider vectors would leave short rows to the scalar tail. */
    public static final VectorShape SHAPE =
            VectorShape.forBitSize(Math.min(256, FloatVector.SPECIES_PREFERRED.vectorBitSize()));

    private static final int WINDOW_BITS = 30;
    private static final int WINDOW_COUNT = 1 << (48 - WINDOW_BITS);
    private static final int JDK = Runtime.version().feature();
    private static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();
    private static final Object[] WINDOWS = new Object[JDK < 22 ? WINDOW_COUNT : 0];

    private Regions() {}

    /** A handle of type {@code (long address) vector}. */
    public static MethodHandle loader(Class<?> vector, VectorSpecies<?> species) {
        try {
            MethodHandle load = LOOKUP.findStatic(
                    vector,
                    JDK < 19 ? "fromByteBuffer" : "fromMemorySegment",
                    methodType(vector, VectorSpecies.class, regionType(), offsetType(), ByteOrder.class));
            return atAddress(load.bindTo(species));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("this JDK's vectors have no load that mxbridge knows", e);
        }
    }

    /** A handle of type {@code (long address, vector) void}. */
    public static MethodHandle storer(Class<?> vector) {
        try {
            MethodHandle store = LOOKUP.findVirtual(
                    vector,
                    JDK < 19 ? "intoByteBuffer" : "intoMemorySegment",
                    methodType(void.class, regionType(), offsetType(), ByteOrder.class));
            return atAddress(MethodHandles.permuteArguments(
                    store, methodType(void.class, regionType(), offsetType(), ByteOrder.class, vector), 3, 0, 1, 2));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("this JDK's vectors have no store that mxbridge knows", e);
        }
    }

    /** Replaces an access's leading {@code (region, offset, order)} by an address. */
    private static MethodHandle atAddress(MethodHandle access) throws ReflectiveOperationException {
        MethodHandle ordered = MethodHandles.insertArguments(access, 2, ByteOrder.nativeOrder());
        if (JDK >= 22) {
            Object nowhere = regionType().getField("NULL").get(null);
            return ordered.bindTo(
                    regionType().getMethod("reinterpret", long.class).invoke(nowhere, Long.MAX_VALUE));
        }
        MethodHandle window = LOOKUP.findStatic(Regions.class, "window", methodType(Object.class, long.class));
        MethodHandle offset = LOOKUP.findStatic(Regions.class, "offset", methodType(int.class, long.class));
        MethodHandle addressTwice = MethodHandles.filterArguments(
                ordered,
                0,
                window.asType(methodType(regionType(), long.class)),
                offset.asType(methodType(offsetType(), long.class)));
        int[] order = ordered.type().parameterCount() == 2 ? new int[] {0, 0} : new int[] {0, 0, 1};
        return MethodHandles.permuteArguments(addressTwice, addressTwice.type().dropParameterTypes(0, 1), order);
    }

    private static Object window(long address) {
        Object window = WINDOWS[(int) (address >>> WINDOW_BITS) & (WINDOW_COUNT - 1)];
        return window != null ? window : open(address);
    }

    private static int offset(long address) {
        return (int) address & ((1 << WINDOW_BITS) - 1);
    }

    /** A window reaches into the next GiB, so that no vector straddles two. */
    private static synchronized Object open(long address) {
        int index = (int) (address >>> WINDOW_BITS);
        ByteBuffer buffer = Memory.view((long) index << WINDOW_BITS, Integer.MAX_VALUE);
        try {
            Object window = JDK < 19
                    ? buffer
                    : regionType().getMethod("ofBuffer", Buffer.class).invoke(null, buffer);
            VarHandle.releaseFence(); // other threads read the array with no lock
            return WINDOWS[index] = window;
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("this JDK cannot view a buffer as a segment", e);
        }
    }

    private static Class<?> regionType() throws ClassNotFoundException {
        return JDK < 19 ? ByteBuffer.class : Class.forName("java.lang.foreign.MemorySegment");
    }

    private static Class<?> offsetType() {
        return JDK < 19 ? int.class : long.class;
    }
}
