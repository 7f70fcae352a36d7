package io.mxbridge.model.internal;

import io.mxbridge.model.internal.schema.Curve;
import java.util.Arrays;
import java.util.Comparator;
import java.util.stream.IntStream;
import org.nd4j.shade.jackson.databind.JsonNode;
import org.nd4j.shade.jackson.databind.node.ArrayNode;

/**
 * Gives a curve more knots where a stream's values leave those of its first rows.
 *
 * <p>It counts the values that fall in each gap between knots, or beyond an end, over a window. A gap that gets far more
 * than its share is split at the value that tipped it. That value is a random draw from the gap, so no sketch of the
 * quantiles is needed.
 */
final class KnotTracker {
    private static final int WINDOW = 512;
    /** The values in a window that earn a knot beyond the ends, and the fewest that do between them. */
    private static final int CROWDED = WINDOW / 8;

    private static final int MOST_KNOTS = 64;

    /** By gap, of which the first lies below all knots. */
    private int[] counts;

    private int seen;

    KnotTracker(Curve curve) {
        counts = new int[curve.knots().length + 1];
    }

    /**
     * Takes the bits of a batch's numbers. Returns the curve to use from now on, which is nearly always the one given.
     *
     * @param rows how many the model has learned, which says how fine a curve may be
     */
    Curve observe(long[] cells, int count, Curve given, long rows) {
        int crowdedInside = Math.max(2 * WINDOW / (Curve.knotsFor(rows) - 1), CROWDED);
        Curve curve = given;
        for (int row = 0; row < count; row += 1 + count / (2 * WINDOW)) {
            double value = Double.longBitsToDouble(cells[row]);
            if (Double.isNaN(value)) {
                continue;
            }
            int before = curve.knotBefore(value);
            int crowded = before < 0 || before == curve.knots().length - 1 ? CROWDED : crowdedInside;
            if ((before < 0 || curve.knots()[before] != value) && ++counts[before + 1] >= crowded) {
                curve = split(curve, before + 1, value);
            }
            if (++seen >= WINDOW) {
                seen = 0;
                Arrays.fill(counts, 0);
            }
        }
        return curve;
    }

    void addTo(ArrayNode list) {
        IntStream.of(counts).forEach(list.addArray().add(seen)::add);
    }

    static KnotTracker fromJson(JsonNode state, Curve curve) {
        KnotTracker tracker = new KnotTracker(curve);
        tracker.seen = state.required(0).asInt();
        Arrays.setAll(tracker.counts, gap -> state.required(gap + 1).asInt());
        return tracker;
    }

    /** Beyond the limit, the inner knot with the fewest values around it makes way. */
    private Curve split(Curve curve, int gap, double value) {
        int[] before = counts;
        counts = new int[before.length + 1];
        Arrays.setAll(counts, at -> at < gap ? before[at] : at > gap + 1 ? before[at - 1] : CROWDED / 2);
        Curve finer = curve.withKnot(value);
        if (finer.knots().length <= MOST_KNOTS) {
            return finer;
        }
        int[] more = counts;
        int idle = IntStream.range(1, MOST_KNOTS)
                .boxed()
                .min(Comparator.comparingInt(knot -> more[knot] + more[knot + 1]))
                .orElseThrow();
        counts = new int[before.length];
        Arrays.setAll(counts, at -> at < idle ? more[at] : at > idle ? more[at + 1] : more[at] + more[at + 1]);
        return finer.withoutKnot(idle);
    }
}
