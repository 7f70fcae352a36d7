package io.mxbridge.bridge;

import io.mxbridge.coding.GradientCode;
import io.mxbridge.coding.GradientCodes;
import io.mxbridge.coding.GradientCodes.Assignment;
import io.mxbridge.coding.GradientCodes.Decoder;
import io.mxbridge.coding.Weights;
import io.mxbridge.coding.runner.Delays;
import io.mxbridge.coding.runner.RoundPolicy;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Locale;

/** Gradient codes and the policies of rounds, in values that both JPype and PySpark's gateway can carry. */
public final class CodeBridge {
    private CodeBridge() {}

    public static GradientCode approximate(
            int workers, int stragglers, int copies, String assignment, String decoder, long seed) {
        Assignment placing = Assignment.valueOf(assignment.toUpperCase(Locale.ROOT));
        Decoder decoding = Decoder.valueOf(decoder.toUpperCase(Locale.ROOT));
        return GradientCodes.approximate(workers, stragglers, copies, placing, decoding, seed);
    }

    /** @param copies integers, separated by commas */
    public static GradientCode stochastic(int workers, int stragglers, String copies, long seed) {
        int[] counts =
                Arrays.stream(copies.split(",")).mapToInt(Integer::parseInt).toArray();
        return GradientCodes.stochastic(workers, stragglers, counts, seed);
    }

    /** Arrays cross as little-endian float64, here and below. */
    public static int partsFor(byte[] speeds) {
        return GradientCodes.partsFor(doubles(speeds));
    }

    public static GradientCode fractional(byte[] speeds, int stragglers, int parts) {
        return GradientCodes.fractional(doubles(speeds), stragglers, parts);
    }

    public static GradientCode cyclic(byte[] speeds, int stragglers, int parts, long seed) {
        return GradientCodes.cyclic(doubles(speeds), stragglers, parts, seed);
    }

    public static GradientCode hierarchical(
            byte[] speeds, byte[] edges, int edgeStragglers, int stragglers, int parts, long seed) {
        return GradientCodes.hierarchical(doubles(speeds), integers(edges), edgeStragglers, stragglers, parts, seed);
    }

    /** A row of B, as pairs of real and imaginary parts. */
    public static double[] row(GradientCode code, int worker) {
        return dense(code.row(worker), code.parts());
    }

    /** Weights over all workers, as pairs of real and imaginary parts, or null to wait. */
    public static double[] decode(GradientCode code, int[] arrived) {
        BitSet workers = new BitSet();
        Arrays.stream(arrived).forEach(workers::set);
        return code.decode(workers)
                .map(weights -> dense(weights, code.workers()))
                .orElse(null);
    }

    /**
     * @param relaunchAfter seconds, or 0 for no relaunch
     * @param delays a table of seconds with {@code rounds} rows
     */
    public static RoundPolicy policy(double deadline, double relaunchAfter, boolean cancel, byte[] delays, int rounds) {
        RoundPolicy policy = RoundPolicy.defaults()
                .withDeadline(duration(deadline))
                .withCancelOnRelaunch(cancel)
                .withDelays(Delays.schedule(table(delays, rounds)));
        return relaunchAfter > 0 ? policy.withRelaunchAfter(duration(relaunchAfter)) : policy;
    }

    static double[] doubles(byte[] values) {
        return table(values, 1)[0];
    }

    static int[] integers(byte[] values) {
        return Arrays.stream(doubles(values)).mapToInt(value -> (int) value).toArray();
    }

    static double[][] table(byte[] bytes, int rows) {
        DoubleBuffer values =
                ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).asDoubleBuffer();
        double[][] table = new double[rows][values.remaining() / rows];
        for (double[] row : table) {
            values.get(row);
        }
        return table;
    }

    private static Duration duration(double seconds) {
        return Duration.ofNanos((long) Math.ceil(seconds * 1e9));
    }

    private static double[] dense(Weights weights, int length) {
        double[] pairs = new double[2 * length];
        for (int entry = 0; entry < weights.size(); entry++) {
            pairs[2 * weights.index(entry)] = weights.real(entry);
            pairs[2 * weights.index(entry) + 1] = weights.imaginary(entry);
        }
        return pairs;
    }
}
