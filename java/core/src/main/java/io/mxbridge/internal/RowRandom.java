package io.mxbridge.internal;

import java.util.Arrays;

/**
 * A stream of random numbers that is the same on every JVM and in every release, as a stored table's new rows must be.
 *
 * <p>The bits are SplitMix64's. Normal values come from Marsaglia and Tsang's ziggurat of 128 layers.
 */
public final class RowRandom {
    private static final int LAYERS = 128;
    private static final double TAIL_START = 3.442619855899;
    private static final double LAYER_AREA = 9.91256303526217e-3;
    /** Each layer's half-width, from the base up to the peak's 0. */
    private static final double[] WIDTH = widths();
    /** The density at each of those. */
    private static final double[] HEIGHT =
            Arrays.stream(WIDTH).map(RowRandom::density).toArray();

    private long state;

    public RowRandom(long seed) {
        state = seed;
    }

    /** A value in [0, 1). */
    public double uniform() {
        return (bits() >>> 11) * 0x1p-53;
    }

    /** A value of mean 0 and standard deviation 1. */
    public double normal() {
        long bits = bits();
        int layer = (int) bits & (LAYERS - 1);
        double x = (bits >> 11) * 0x1p-52 * WIDTH[layer];
        return Math.abs(x) < WIDTH[layer + 1] ? x : atTheEdge(layer, x);
    }

    /** One draw in 36 gets here. */
    private double atTheEdge(int layer, double x) {
        if (layer == 0) {
            return Math.copySign(tail(), x);
        }
        double height = HEIGHT[layer] + uniform() * (HEIGHT[layer + 1] - HEIGHT[layer]);
        // Math's exp is much the faster, but its last bit depends on the processor, so it settles no close call.
        double gap = Math.exp(-0.5 * x * x) - height;
        return (Math.abs(gap) > 1e-12 ? gap > 0 : height < density(x)) ? x : normal();
    }

    private long bits() {
        return SplitMix64.of(state += SplitMix64.GOLDEN);
    }

    private double tail() {
        while (true) {
            double beyond = -StrictMath.log(1 - uniform()) / TAIL_START;
            if (-2 * StrictMath.log(1 - uniform()) > beyond * beyond) {
                return TAIL_START + beyond;
            }
        }
    }

    private static double density(double x) {
        return StrictMath.exp(-0.5 * x * x);
    }

    private static double[] widths() {
        double[] width = new double[LAYERS + 1];
        width[0] = LAYER_AREA / density(TAIL_START);
        width[1] = TAIL_START;
        for (int layer = 2; layer < LAYERS; layer++) {
            double below = width[layer - 1];
            width[layer] = Math.sqrt(-2 * StrictMath.log(LAYER_AREA / below + density(below)));
        }
        return width;
    }
}
