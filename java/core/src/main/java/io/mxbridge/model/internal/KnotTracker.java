package io.mxbridge.model.internal;

import io.mxbridge.model.internal.schema.Curve;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.nd4j.shade.jackson.databind.JsonNode;
import org.nd4j.shade.jackson.databind.node.ArrayNode;

/**
 * Gives a curve more knots where a stream's values leave those of its first rows.
 *
 * <p>It counts the values that fall in each gap between knots, or beyond an end, over a window. A gap that gets far more
 * than its share is split. If they leave much of it vacant, the knot goes where they end, so that their tail has a slope.
 * Otherwise it goes at the value that tipped the count, which is a random draw from the gap, so no sketch of the quantiles
 * is needed.
 */
final class KnotTracker {
    private static final int WINDOW = 512;
    /** The values in a window that earn a knot beyond the ends, and the fewest that do between them. */
    private static final int CROWDED = WINDOW / 8;

    private static final double VACANT = 0.25;
    private static final int MOST_KNOTS = 64;

    /** The number of a window's values in a gap and, if there are any, their range. */
    private record Gap(int count, double low, double high) {
        static final Gap EMPTY = new Gap(0, 0, 0);

        Gap with(double value) {
            return count == 0
                    ? new Gap(1, value, value)
                    : new Gap(count + 1, Math.min(low, value), Math.max(high, value));
        }
    }

    /** The first lies below all knots. */
    private final List<Gap> gaps = new ArrayList<>();

    private int seen;

    KnotTracker(Curve curve) {
        IntStream.rangeClosed(0, curve.knots().length).forEach(gap -> gaps.add(Gap.EMPTY));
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
            int at = curve.knotBefore(value) + 1;
            if (at == 0 || curve.knots()[at - 1] != value) {
                gaps.set(at, gaps.get(at).with(value));
                if (gaps.get(at).count >= (at == 0 || at == curve.knots().length ? CROWDED : crowdedInside)) {
                    curve = thinned(split(curve, at, value));
                }
            }
            if (++seen >= WINDOW) {
                seen = 0;
                gaps.replaceAll(gap -> Gap.EMPTY);
            }
        }
        return curve;
    }

    void addTo(ArrayNode list) {
        ArrayNode state = list.addArray().add(seen);
        gaps.forEach(gap -> state.addArray().add(gap.count).add(gap.low).add(gap.high));
    }

    static KnotTracker fromJson(JsonNode state, Curve curve) {
        KnotTracker tracker = new KnotTracker(curve);
        tracker.seen = state.required(0).asInt();
        for (int at = 0; at < tracker.gaps.size(); at++) {
            JsonNode gap = state.required(at + 1);
            tracker.gaps.set(
                    at,
                    new Gap(
                            gap.required(0).asInt(),
                            gap.required(1).asDouble(),
                            gap.required(2).asDouble()));
        }
        return tracker;
    }

    private Curve split(Curve curve, int at, double tipped) {
        double[] knots = curve.knots();
        Gap gap = gaps.remove(at);
        boolean inner = at > 0 && at < knots.length;
        double vacant = inner ? VACANT * (knots[at] - knots[at - 1]) : 0;
        if (inner ? gap.low - knots[at - 1] > vacant : at == 0) {
            gaps.addAll(at, List.of(Gap.EMPTY, gap));
            return curve.withKnot(gap.low);
        }
        if (!inner || knots[at] - gap.high > vacant) {
            gaps.addAll(at, List.of(gap, Gap.EMPTY));
            return curve.withKnot(gap.high);
        }
        gaps.addAll(at, List.of(new Gap(gap.count / 2, gap.low, tipped), new Gap(gap.count / 2, tipped, gap.high)));
        return curve.withKnot(tipped);
    }

    /** Beyond the limit, the inner knot with the fewest values around it makes way. */
    private Curve thinned(Curve curve) {
        if (curve.knots().length <= MOST_KNOTS) {
            return curve;
        }
        int idle = IntStream.range(1, MOST_KNOTS)
                .boxed()
                .min(Comparator.comparingInt(knot -> gaps.get(knot).count + gaps.get(knot + 1).count))
                .orElseThrow();
        gaps.remove(idle);
        gaps.set(idle, Gap.EMPTY);
        return curve.withoutKnot(idle);
    }
}
