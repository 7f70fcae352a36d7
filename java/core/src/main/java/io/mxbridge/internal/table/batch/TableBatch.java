package io.mxbridge.internal.table.batch;

import io.mxbridge.internal.Ranges;
import io.mxbridge.internal.memory.Memory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * One table's share of a {@link JaggedBatch}: the keys of its features end to end, and a scale for each.
 *
 * <p>Pooling is a linear map, in which each position adds its row, times its scale, to its bag. The gradient is the
 * transpose. So weights, padding and the combiner all end up in the scales.
 */
public final class TableBatch {
    /**
     * A feature's place.
     *
     * @param number among all the features of the batch
     * @param firstPosition among the keys
     * @param firstBag in {@link KeyBatch#bagStarts}, if it is pooled
     */
    public record Span(Feature feature, int number, int firstPosition, int firstBag) {}

    public final KeyBatch keys;
    public final List<Span> spans = new ArrayList<>(1);

    private long size;
    private long bagStarts;
    private float largestScale;

    TableBatch(KeyBatch keys) {
        this.keys = keys;
    }

    /** The number of keys, repeats included. */
    public long size() {
        return size;
    }

    /** Whether any feature is pooled. Only those have {@link KeyBatch#scales}. */
    public boolean isPooled() {
        return bagStarts > 0;
    }

    /** The most that a gradient is multiplied by on its way to a key. */
    public float largestScale() {
        return isPooled() ? largestScale : 1;
    }

    /** The position at which one of a pooled feature's bags starts, or the one before it ends. */
    public int bagStart(Span span, long bag) {
        return keys.bagStarts.get(span.firstBag + bag);
    }

    /**
     * Copies and checks the features.
     *
     * @param padding the table's padding keys, sorted
     */
    public void read(boolean deduplicate, long[] padding) {
        keys.begin(size, deduplicate);
        for (Span span : spans) {
            keys.append(span.feature.keys(), span.feature.size());
        }
        if (!isPooled()) {
            return;
        }
        keys.bagStarts.reserve(bagStarts);
        keys.scales.reserve(keys.capacity());
        for (Span span : spans) {
            if (span.feature.isPooled()) {
                readOffsets(span);
                for (int bag = 0; bag < span.feature.rows(); bag++) {
                    scale(span, bag, padding);
                }
            } else {
                largestScale = Math.max(largestScale, 1);
            }
        }
    }

    void add(Feature feature, int number) {
        spans.add(new Span(feature, number, (int) size, (int) bagStarts));
        size = Ranges.closed("the number of ids in a batch", size + feature.size(), 0, KeyBatch.LIMIT);
        if (feature.isPooled()) {
            Ranges.closed("the number of bags in a batch", bagStarts + feature.rows(), 0, KeyBatch.LIMIT);
            bagStarts += feature.rows() + 1;
        }
    }

    private void readOffsets(Span span) {
        Feature feature = span.feature;
        long origin = Memory.getOffset(feature.offsets(), feature.offsetBytes(), 0);
        long previous = 0;
        keys.bagStarts.set(span.firstBag, span.firstPosition);
        for (long bag = 1; bag <= feature.rows(); bag++) {
            long start = Memory.getOffset(feature.offsets(), feature.offsetBytes(), bag) - origin;
            if (start < previous || start > feature.size()) {
                throw feature.refusal("offsets must not decrease, nor pass the " + feature.size() + " ids, but offset "
                        + bag + " is " + start);
            }
            keys.bagStarts.set(span.firstBag + bag, span.firstPosition + (int) start);
            previous = start;
        }
        if (previous != feature.size()) {
            throw feature.refusal("offsets must end at the number of ids, " + feature.size() + ", got " + previous
                    + ": give one more offset than there are bags");
        }
    }

    private void scale(Span span, int bag, long[] padding) {
        Feature feature = span.feature;
        int from = bagStart(span, bag);
        int to = bagStart(span, bag + 1);
        if (feature.weights() == 0 && padding.length == 0) {
            fill(from, to, from == to ? 0 : (float) (1 / feature.combiner().divisor(to - from, to - from)));
            return;
        }
        double sum = 0;
        double squares = 0;
        for (int position = from; position < to; position++) {
            boolean counts = Arrays.binarySearch(padding, keys.key(keys.uniqueAt(position))) < 0;
            float weight = counts ? weight(feature, position - span.firstPosition) : 0;
            if (!Float.isFinite(weight)) {
                throw feature.refusal("weights must be finite, but bag " + bag + " has " + weight);
            }
            keys.scales.set(position, weight);
            sum += weight;
            squares += (double) weight * weight;
        }
        double divisor = feature.combiner().divisor(sum, squares);
        for (int position = from; position < to; position++) {
            float scale = divisor == 0 ? 0 : (float) (keys.scales.get(position) / divisor);
            keys.scales.set(position, scale);
            largestScale = Math.max(largestScale, Math.abs(scale));
        }
    }

    private void fill(int from, int to, float scale) {
        for (int position = from; position < to; position++) {
            keys.scales.set(position, scale);
        }
        largestScale = Math.max(largestScale, scale);
    }

    private static float weight(Feature feature, long index) {
        return feature.weights() == 0 ? 1 : Memory.getFloat(feature.weights() + index * Float.BYTES);
    }
}
