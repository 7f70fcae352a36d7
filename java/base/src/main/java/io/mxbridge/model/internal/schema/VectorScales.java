package io.mxbridge.model.internal.schema;

import io.mxbridge.internal.JsonValue;
import io.mxbridge.internal.Ranges;
import java.io.Serializable;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/**
 * What a sparse vector's values are divided by. Most are indicators, small counts or shares, and stay as they are. Only
 * the indexes whose values are large, such as a price beside one-hot columns, are listed.
 *
 * @param keys ascending
 * @param width the mean of {@code Σx²} over a row, rounded up
 */
public record VectorScales(long[] keys, double[] divisors, int width) implements Serializable {
    /** Leaves every value as it is. */
    public static final VectorScales NONE = new VectorScales(new long[0], new double[0], 1);

    private static final double LARGE = 4;
    private static final int WIDEST = 1 << 18;

    public VectorScales {
        Ranges.closed("a vector's width", width, 1, WIDEST);
        Arrays.stream(divisors).forEach(divisor -> Scales.checkScaling("a vector", 0, divisor));
    }

    /** A key's {@code x} for this value. */
    public double scaled(long key, double value) {
        int at = Arrays.binarySearch(keys, key);
        return at < 0 ? value : value / divisors[at];
    }

    Map<String, Object> toJson() {
        Map<String, Object> scales = JsonValue.object();
        for (int at = 0; at < keys.length; at++) {
            scales.put(Long.toString(keys[at]), divisors[at]);
        }
        return JsonValue.object("width", width, "scales", scales);
    }

    static VectorScales fromJson(JsonValue node) {
        TreeMap<Long, Double> divisors = new TreeMap<>();
        node.path("scales").fields().forEach((key, divisor) -> divisors.put(Long.valueOf(key), divisor.asDouble()));
        return of(divisors, node.path("width").asInt(1));
    }

    private static VectorScales of(TreeMap<Long, Double> divisors, int width) {
        return new VectorScales(
                divisors.keySet().stream().mapToLong(key -> key).toArray(),
                divisors.values().stream().mapToDouble(divisor -> divisor).toArray(),
                width);
    }

    /** Measures a sample. An index is scaled by the root mean square of its values, zeros left out. */
    static final class Collector {
        private final Map<Long, double[]> countsAndSquares = new HashMap<>();

        void add(long key, double value) {
            double[] sums = countsAndSquares.computeIfAbsent(key, unused -> new double[2]);
            sums[0]++;
            sums[1] += value * value;
        }

        VectorScales scales(int rows) {
            TreeMap<Long, Double> divisors = new TreeMap<>();
            double squares = 0;
            for (Map.Entry<Long, double[]> entry : countsAndSquares.entrySet()) {
                double[] sums = entry.getValue();
                double size = (float) Math.sqrt(sums[1] / sums[0]); // rounded, so that the rows' order plays no part
                if (size > LARGE) {
                    divisors.put(entry.getKey(), size);
                }
                squares += size > LARGE ? sums[0] : sums[1];
            }
            return of(divisors, (int) Math.max(1, Math.min(Math.ceil((float) (squares / Math.max(rows, 1))), WIDEST)));
        }
    }
}
