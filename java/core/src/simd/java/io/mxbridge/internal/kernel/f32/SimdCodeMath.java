package io.mxbridge.internal.kernel.f32;

import static io.mxbridge.internal.kernel.f32.Lanes.BYTES;
import static io.mxbridge.internal.kernel.f32.SimdRowMath.INTS;
import static io.mxbridge.internal.kernel.f32.SimdRowMath.exactInts;
import static jdk.incubator.vector.VectorOperators.LSHR;

import io.mxbridge.internal.kernel.CodeMath;
import io.mxbridge.internal.memory.Memory;
import jdk.incubator.vector.IntVector;

/** {@link CodeMath} a vector of codes at a time. A lane holds four codes, each of which goes to a sum of its own. */
public final class SimdCodeMath extends CodeMath {
    private static final int LANES = INTS.length();
    private static final ThreadLocal<int[]> COLUMNS = ThreadLocal.withInitial(() -> new int[BYTES]);

    @Override
    public void addColumns(int first, long terms, long end, int start, double middle, double unit, float[] sum) {
        int[] columns = COLUMNS.get();
        int at = first;
        for (; !SimdRowMath.SLOW_INTS && at + BYTES <= sum.length; at += BYTES) {
            sumVector(at, terms, end, columns);
            for (int column = 0; column < BYTES; column++) {
                int total = start + columns[(column & 3) * LANES + (column >>> 2)];
                sum[at + column] += (float) (middle + unit * total);
            }
        }
        super.addColumns(at, terms, end, start, middle, unit, sum);
    }

    /** Writes the sums of the lanes' first codes, then those of their second ones, and so on. */
    private static void sumVector(int at, long terms, long end, int[] columns) {
        IntVector first = IntVector.zero(INTS);
        IntVector second = first;
        IntVector third = first;
        IntVector fourth = first;
        for (long term = terms; term != end; term += TERM_BYTES) {
            IntVector codes = exactInts(Lanes.load(Memory.getLong(term) + at).reinterpretAsInts());
            IntVector times = IntVector.broadcast(INTS, (int) Memory.getLong(term + Long.BYTES));
            first = exactInts(first).add(codes.and(0xFF).mul(times));
            second = exactInts(second).add(codes.lanewise(LSHR, 8).and(0xFF).mul(times));
            third = exactInts(third).add(codes.lanewise(LSHR, 16).and(0xFF).mul(times));
            fourth = exactInts(fourth).add(codes.lanewise(LSHR, 24).mul(times));
        }
        exactInts(first).intoArray(columns, 0);
        exactInts(second).intoArray(columns, LANES);
        exactInts(third).intoArray(columns, 2 * LANES);
        exactInts(fourth).intoArray(columns, 3 * LANES);
    }
}
