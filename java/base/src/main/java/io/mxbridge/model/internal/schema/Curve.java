package io.mxbridge.model.internal.schema;

import io.mxbridge.internal.JsonValue;
import io.mxbridge.internal.Ranges;
import io.mxbridge.internal.SplitMix64;
import java.io.Serializable;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * Turns a number into features, so that its effect is a piecewise-linear curve and needs no new kind of weight.
 *
 * <p>Each knot is a key. A number at the fraction {@code t} between two knots turns both on, with {@code x = 1 - t} and
 * {@code t}, and one beyond the ends takes the end knot. A spike, which is a value that is common by itself, has a key of
 * its own as well. Keys are made from the values and not from their places, so knots can come and go.
 *
 * @param knots ascending
 * @param gains by knot: what its {@code x} is multiplied by. It is above 1 where few rows reach the knot, which would
 *     otherwise take too few steps to learn a large effect
 * @param spikes ascending, and rounded to float32, so that a value is the same spike in either precision
 */
public record Curve(double[] knots, double[] gains, double[] spikes) implements Serializable {
    /** A curve that has seen no number, and gives no feature. */
    public static final Curve NONE = new Curve(new double[0], new double[0], new double[0]);

    /** The most values that {@link #of} needs. */
    public static final int SAMPLE = 1 << 16;

    /** The {@code x} of a spike's key. Its knots can say most of it, so it learns more slowly than they do. */
    public static final float SPIKE = 0.3f;

    private static final int FEWEST_KNOTS = 4;
    private static final int MOST_KNOTS = 32;
    private static final double LARGEST_GAIN = 8;
    private static final int FEWEST_TO_TRUST = 10;
    /** A finely rounded column has hundreds of values that repeat, and their keys would only learn noise. */
    private static final int MOST_SPIKES = 64;

    public Curve {
        requireAscending("knots", knots);
        requireAscending("spikes", spikes);
        Ranges.closed("the number of a curve's gains", gains.length, knots.length, knots.length);
        DoubleStream.of(gains).forEach(gain -> Ranges.closed("a knot's gain", gain, 1, LARGEST_GAIN));
    }

    /** Puts knots at the quantiles of a sample, in whatever order it is. NaN is passed over. */
    public static Curve of(double[] sample) {
        double[] values = DoubleStream.of(sample)
                .filter(value -> !Double.isNaN(value))
                .map(value -> value + 0.0) // no negative zero
                .sorted()
                .toArray();
        if (values.length == 0) {
            return NONE;
        }
        double[] knots = quantiles(values);
        return new Curve(knots, gains(knots, values), common(values));
    }

    /** How many knots this many values can pin down. */
    public static int knotsFor(long values) {
        return (int) Math.max(FEWEST_KNOTS, Math.min(Math.sqrt(values) / 4, MOST_KNOTS));
    }

    /** The last knot at or below a number, or -1. */
    public int knotBefore(double number) {
        return lastAtOrBelow(knots, number + 0.0);
    }

    /** How far a number is from {@link #knotBefore} it to the next. It is 0 at a knot, and beyond the ends. */
    public double fraction(int before, double number) {
        return before < 0 || before == knots.length - 1
                ? 0
                : (number - knots[before]) / (knots[before + 1] - knots[before]);
    }

    /** The key of a knot, given its field's own key. */
    public long knotKey(long field, int knot) {
        return key(field + 1, Double.doubleToLongBits(knots[knot]));
    }

    /** The key that a number has as a spike, or {@link Schema#MISSING}. */
    public long spikeKey(long field, double number) {
        double rounded = (float) number + 0.0;
        int at = lastAtOrBelow(spikes, rounded);
        return at < 0 || spikes[at] != rounded ? Schema.MISSING : key(field + 2, Double.doubleToLongBits(rounded));
    }

    /** The key of a cell that holds text. */
    public static long textKey(long field, long cell) {
        return key(field + 3, cell);
    }

    /** The same curve with a knot at a number that is not one yet. */
    public Curve withKnot(double number) {
        int at = knotBefore(number) + 1;
        return new Curve(inserted(knots, at, number + 0.0), inserted(gains, at, 1), spikes);
    }

    /** The same curve without one of its knots. */
    public Curve withoutKnot(int knot) {
        return new Curve(without(knots, knot), without(gains, knot), spikes);
    }

    Map<String, Object> toJson() {
        return JsonValue.object("knots", boxed(knots), "gains", boxed(gains), "spikes", boxed(spikes));
    }

    static Curve fromJson(JsonValue node) {
        return new Curve(numbers(node.path("knots")), numbers(node.path("gains")), numbers(node.path("spikes")));
    }

    /** A binary search by the signs of differences, since the compiler would leave a branch that cannot be predicted. */
    private static int lastAtOrBelow(double[] ascending, double number) {
        if (ascending.length == 0 || number < ascending[0]) {
            return -1;
        }
        int low = 0;
        for (int left = ascending.length; left > 1; left -= left >> 1) {
            long difference = Double.doubleToRawLongBits(number - ascending[low + (left >> 1)]);
            low += left >> 1 & (int) (~difference >> Long.SIZE - 1);
        }
        return low;
    }

    private static long key(long salt, long bits) {
        return SplitMix64.of(SplitMix64.of(salt) ^ bits);
    }

    /** A value counts for one knot's share at most, or a column that is mostly zeros would have no knots for the rest. */
    private static double[] quantiles(double[] sorted) {
        int wanted = knotsFor(sorted.length);
        int share = Math.max(sorted.length / wanted, 1);
        double[] thinned = IntStream.range(0, sorted.length)
                .filter(at -> at < share || sorted[at] != sorted[at - share])
                .mapToDouble(at -> sorted[at])
                .toArray();
        return IntStream.range(0, wanted)
                .mapToDouble(knot -> thinned[(int) Math.round(knot * (thinned.length - 1.0) / (wanted - 1))])
                .distinct()
                .toArray();
    }

    /** A knot's gain is the root of how far its rows fall short of half an even share, which is what an end knot has. */
    private static double[] gains(double[] knots, double[] sorted) {
        double[] reached = new double[knots.length];
        int knot = 0;
        for (double value : sorted) {
            while (knot + 1 < knots.length && value - knots[knot] > knots[knot + 1] - value) {
                knot++;
            }
            reached[knot]++;
        }
        double share = sorted.length / 2.0 / knots.length;
        return DoubleStream.of(reached)
                .map(rows -> rows < FEWEST_TO_TRUST ? 1 : Math.max(1, Math.min(Math.sqrt(share / rows), LARGEST_GAIN)))
                .toArray();
    }

    private static double[] inserted(double[] values, int place, double value) {
        return IntStream.rangeClosed(0, values.length)
                .mapToDouble(at -> at == place ? value : values[at < place ? at : at - 1])
                .toArray();
    }

    private static double[] without(double[] values, int place) {
        return IntStream.range(0, values.length)
                .filter(at -> at != place)
                .mapToDouble(at -> values[at])
                .toArray();
    }

    private static double[] common(double[] sorted) {
        record Run(double value, int count) {}
        int[] starts = IntStream.rangeClosed(0, sorted.length)
                .filter(at -> at == 0 || at == sorted.length || (float) sorted[at] != (float) sorted[at - 1])
                .toArray();
        return IntStream.range(1, starts.length)
                .filter(run -> starts[run] - starts[run - 1] >= FEWEST_TO_TRUST)
                .mapToObj(run -> new Run((float) sorted[starts[run - 1]] + 0.0, starts[run] - starts[run - 1]))
                .sorted(Comparator.comparingInt(run -> -run.count))
                .limit(MOST_SPIKES)
                .mapToDouble(Run::value)
                .sorted()
                .toArray();
    }

    private static List<Double> boxed(double[] numbers) {
        return DoubleStream.of(numbers).boxed().toList();
    }

    private static double[] numbers(JsonValue list) {
        return list.items().stream().mapToDouble(JsonValue::asDouble).toArray();
    }

    private static void requireAscending(String name, double[] values) {
        for (int at = 0; at < values.length; at++) {
            if (!Double.isFinite(values[at]) || (at > 0 && values[at] <= values[at - 1])) {
                throw new IllegalArgumentException(
                        "a curve's " + name + " must be finite and ascend, got " + values[at]);
            }
        }
    }
}
