package io.mxbridge.internal.kernel.f32;

import io.mxbridge.internal.kernel.VectorAccess;
import java.lang.invoke.MethodHandle;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/**
 * Vectors at an address.
 *
 * <p>A vector that crosses a call which is not inlined is allocated on the heap. So these methods are tiny, and the
 * kernels pass vectors to no others.
 */
public final class Lanes {
    public static final VectorSpecies<Float> SPECIES = VectorSpecies.of(float.class, VectorAccess.SHAPE);
    public static final int BYTES = SPECIES.vectorByteSize();

    private static final Class<? extends FloatVector> EXACT_TYPE =
            SPECIES.vectorType().asSubclass(FloatVector.class);
    private static final MethodHandle LOAD = VectorAccess.loader(FloatVector.class, SPECIES);
    private static final MethodHandle STORE = VectorAccess.storer(FloatVector.class, SPECIES);

    private Lanes() {}

    /** The bytes that fill whole vectors. */
    public static long whole(long bytes) {
        return bytes & -BYTES;
    }

    /**
     * Tells the compiler a vector's class, which it does not know of one that a loop carries or a factory returns. It
     * would go by a profile, and a busy JVM may have none: the vector then lives on the heap for as long as the JVM does.
     */
    public static FloatVector exact(FloatVector vector) {
        return EXACT_TYPE.cast(vector);
    }

    public static FloatVector load(long address) {
        try {
            return exact((FloatVector) LOAD.invokeExact(address));
        } catch (Throwable e) {
            throw unchecked(e);
        }
    }

    public static void store(long address, FloatVector values) {
        try {
            STORE.invokeExact(address, exact(values));
        } catch (Throwable e) {
            throw unchecked(e);
        }
    }

    /**
     * Tests several results at once, through their sum. A sum that merely overflows is a false alarm, which the scalar
     * kernel then settles.
     */
    static boolean allFinite(FloatVector sum) {
        return exact(sum).abs().compare(VectorOperators.LE, Float.MAX_VALUE).allTrue();
    }

    private static Error unchecked(Throwable thrown) {
        return thrown instanceof Error error ? error : new AssertionError(thrown);
    }
}
