package io.mxbridge.internal.kernel.f32;

import static io.mxbridge.internal.kernel.f32.Lanes.BYTES;
import static io.mxbridge.internal.kernel.f32.Lanes.exact;
import static io.mxbridge.internal.kernel.f32.Lanes.load;
import static io.mxbridge.internal.kernel.f32.Lanes.store;
import static io.mxbridge.internal.kernel.f32.Lanes.whole;

import io.mxbridge.internal.kernel.RowMath;
import io.mxbridge.internal.kernel.VectorAccess;
import io.mxbridge.internal.memory.Memory;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/** {@link RowMath} a vector at a time. */
public final class SimdRowMath extends RowMath {
    static final VectorSpecies<Integer> INTS = VectorSpecies.of(int.class, VectorAccess.SHAPE);
    /** On x86 before AVX2, HotSpot lacks some of the intrinsics for integers. */
    static final boolean SLOW_INTS = BYTES < 32 && System.getProperty("os.arch").matches("amd64|x86_64");

    private static final Class<? extends IntVector> EXACT_INTS =
            INTS.vectorType().asSubclass(IntVector.class);

    public SimdRowMath() {
        if (BYTES < 16) {
            throw new UnsupportedOperationException("this processor has no vectors of 128 bits");
        }
    }

    @Override
    public void copy(long from, long to, long bytes) {
        long at = 0;
        for (long end = whole(bytes); at != end; at += BYTES) {
            store(to + at, load(from + at));
        }
        if (at != bytes) {
            super.copy(from + at, to + at, bytes - at);
        }
    }

    @Override
    public void addScaled(long left, float scale, long right, long to, long bytes) {
        long at = 0;
        for (long end = whole(bytes); at != end; at += BYTES) {
            store(to + at, load(left + at).add(load(right + at).mul(scale)));
        }
        if (at != bytes) {
            super.addScaled(left + at, scale, right + at, to + at, bytes - at);
        }
    }

    /** The sums stay in registers, two at a time so that their additions overlap. */
    @Override
    public void addRows(long left, long scales, long list, int count, long to, long bytes) {
        long at = 0;
        for (long end = bytes & -2 * BYTES; at != end; at += 2 * BYTES) {
            FloatVector low = load(left + at);
            FloatVector high = load(left + at + BYTES);
            for (int i = 0; i < count; i++) {
                long row = Memory.getLong(list + (long) i * Long.BYTES) + at;
                float scale = Memory.getFloat(scales + (long) i * Float.BYTES);
                low = exact(low).add(load(row).mul(scale));
                high = exact(high).add(load(row + BYTES).mul(scale));
            }
            store(to + at, low);
            store(to + at + BYTES, high);
        }
        // In a method of its own this may get no profile, and JDK 25 then inlines none of its calls.
        if (bytes - at >= BYTES) {
            FloatVector sum = load(left + at);
            for (int i = 0; i < count; i++) {
                long row = Memory.getLong(list + (long) i * Long.BYTES) + at;
                sum = exact(sum).add(load(row).mul(Memory.getFloat(scales + (long) i * Float.BYTES)));
            }
            store(to + at, sum);
            at += BYTES;
        }
        if (at != bytes) {
            addRowsFrom(at, left, scales, list, count, to, bytes);
        }
    }

    @Override
    public float largestMagnitude(long values, long bytes) {
        if (SLOW_INTS) {
            return super.largestMagnitude(values, bytes);
        }
        IntVector largest = IntVector.zero(INTS);
        long at = 0;
        for (long end = whole(bytes); at != end; at += BYTES) {
            // Until it is compiled, JDK 17's abs leaves a NaN its sign.
            IntVector bits = exactInts(load(values + at).reinterpretAsInts());
            largest = exactInts(largest).max(bits.and(Integer.MAX_VALUE));
        }
        float head = Float.intBitsToFloat(exactInts(largest).reduceLanes(VectorOperators.MAX));
        return Math.max(head, super.largestMagnitude(values + at, bytes - at));
    }

    /** As {@link Lanes#exact}. */
    static IntVector exactInts(IntVector vector) {
        return EXACT_INTS.cast(vector);
    }
}
