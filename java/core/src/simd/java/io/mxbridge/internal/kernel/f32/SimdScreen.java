package io.mxbridge.internal.kernel.f32;

import static io.mxbridge.internal.memory.Memory.getFloat;
import static jdk.incubator.vector.FloatVector.broadcast;

import io.mxbridge.internal.kernel.Screen;
import io.mxbridge.internal.kernel.SimdChooser;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/**
 * {@link Screen} as a matrix product's inner kernel. A tile of six rows by two vectors of queries stays in twelve
 * registers, so each value that is loaded takes part in several multiplications. Vectors that are kept in an array or
 * passed to a method get boxed, which is why the tile is written out.
 */
public final class SimdScreen extends Screen {
    private static final VectorSpecies<Float> SPECIES = FloatVector.SPECIES_PREFERRED;
    private static final Class<? extends FloatVector> EXACT_TYPE =
            SPECIES.vectorType().asSubclass(FloatVector.class);
    private static final int LANES = SPECIES.length();
    private static final boolean FMA = SimdChooser.hasFma();

    @Override
    public int tileQueries() {
        return FMA ? 2 * LANES : super.tileQueries();
    }

    @Override
    public float dot(long left, long right, long bytes) {
        FloatVector sum = FloatVector.zero(Lanes.SPECIES);
        long at = 0;
        for (long end = Lanes.whole(bytes); at != end; at += Lanes.BYTES) {
            sum = Lanes.exact(sum).add(Lanes.load(left + at).mul(Lanes.load(right + at)));
        }
        float whole = Lanes.exact(sum).reduceLanes(VectorOperators.ADD);
        return at == bytes ? whole : whole + super.dot(left + at, right + at, bytes - at);
    }

    @Override
    public void tile(long[] rows, int first, float[] panel, float[] out) {
        if (!FMA) {
            super.tile(rows, first, panel, out);
            return;
        }
        long row0 = rows[first];
        long row1 = rows[first + 1];
        long row2 = rows[first + 2];
        long row3 = rows[first + 3];
        long row4 = rows[first + 4];
        long row5 = rows[first + 5];
        FloatVector zero = FloatVector.zero(SPECIES);
        FloatVector low0 = zero, low1 = zero, low2 = zero, low3 = zero, low4 = zero, low5 = zero;
        FloatVector high0 = zero, high1 = zero, high2 = zero, high3 = zero, high4 = zero, high5 = zero;
        long at = 0;
        for (int column = 0; column < panel.length; column += 2 * LANES, at += Float.BYTES) {
            FloatVector low = load(panel, column);
            FloatVector high = load(panel, column + LANES);
            FloatVector weight0 = broadcast(SPECIES, getFloat(row0 + at));
            low0 = low.fma(weight0, low0);
            high0 = high.fma(weight0, high0);
            FloatVector weight1 = broadcast(SPECIES, getFloat(row1 + at));
            low1 = low.fma(weight1, low1);
            high1 = high.fma(weight1, high1);
            FloatVector weight2 = broadcast(SPECIES, getFloat(row2 + at));
            low2 = low.fma(weight2, low2);
            high2 = high.fma(weight2, high2);
            FloatVector weight3 = broadcast(SPECIES, getFloat(row3 + at));
            low3 = low.fma(weight3, low3);
            high3 = high.fma(weight3, high3);
            FloatVector weight4 = broadcast(SPECIES, getFloat(row4 + at));
            low4 = low.fma(weight4, low4);
            high4 = high.fma(weight4, high4);
            FloatVector weight5 = broadcast(SPECIES, getFloat(row5 + at));
            low5 = low.fma(weight5, low5);
            high5 = high.fma(weight5, high5);
        }
        exact(low0).intoArray(out, 0);
        exact(high0).intoArray(out, LANES);
        exact(low1).intoArray(out, 2 * LANES);
        exact(high1).intoArray(out, 3 * LANES);
        exact(low2).intoArray(out, 4 * LANES);
        exact(high2).intoArray(out, 5 * LANES);
        exact(low3).intoArray(out, 6 * LANES);
        exact(high3).intoArray(out, 7 * LANES);
        exact(low4).intoArray(out, 8 * LANES);
        exact(high4).intoArray(out, 9 * LANES);
        exact(low5).intoArray(out, 10 * LANES);
        exact(high5).intoArray(out, 11 * LANES);
    }

    @Override
    public boolean anyReaches(float[] products, int row, float slack, float unit, float[] bars) {
        if (!FMA) {
            return super.anyReaches(products, row, slack, unit, bars);
        }
        FloatVector low = load(products, 2 * row * LANES).add(slack);
        FloatVector high = load(products, (2 * row + 1) * LANES).add(slack);
        return low.compare(VectorOperators.GE, load(bars, 0).mul(unit))
                .or(high.compare(VectorOperators.GE, load(bars, LANES).mul(unit)))
                .anyTrue();
    }

    private static FloatVector load(float[] values, int at) {
        return exact(FloatVector.fromArray(SPECIES, values, at));
    }

    /** As {@link Lanes#exact}, for these vectors, which may be wider. */
    private static FloatVector exact(FloatVector vector) {
        return EXACT_TYPE.cast(vector);
    }
}
