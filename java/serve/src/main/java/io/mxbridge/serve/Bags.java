package io.mxbridge.serve;

import io.mxbridge.internal.Internal;
import io.mxbridge.serve.internal.Pooling;
import io.mxbridge.serve.internal.RowSink;
import io.mxbridge.serve.internal.TableView;
import io.mxbridge.table.Combiner;
import java.util.Arrays;
import java.util.Objects;

/**
 * One feature's keys in a batch. The bags {@code [[1, 2], [], [3]]} are the keys {@code [1, 2, 3]} with the offsets
 * {@code [0, 2, 2, 3]}. The arrays are not copied.
 *
 * @param keys those of all the bags, end to end
 * @param offsets where each bag starts among the keys, and then the number of keys; or null for a plain feature
 * @param weights a finite one for each key, or null for all ones
 */
public record Bags(long[] keys, int[] offsets, float[] weights) {
    /** Checks that the arrays fit one another. */
    public Bags {
        Objects.requireNonNull(keys, "keys");
        if (offsets != null) {
            checkOffsets(offsets, keys.length);
        }
        if (weights != null && (offsets == null || weights.length != keys.length)) {
            throw new IllegalArgumentException("weights need offsets, and one value for each of the " + keys.length
                    + " ids, got " + weights.length);
        }
        for (int at = 0; weights != null && at < weights.length; at++) {
            if (!Float.isFinite(weights[at])) {
                throw new IllegalArgumentException("weights must be finite, but weight " + at + " is " + weights[at]);
            }
        }
    }

    /** The keys of a plain feature, which has a row for each. */
    public static Bags plain(long... keys) {
        return new Bags(keys, null, null);
    }

    /** Bags with no weights, from an array of keys for each. */
    public static Bags of(long[]... bags) {
        int[] offsets = new int[bags.length + 1];
        for (int bag = 0; bag < bags.length; bag++) {
            offsets[bag + 1] = Math.addExact(offsets[bag], bags[bag].length);
        }
        return new Bags(Arrays.stream(bags).flatMapToLong(Arrays::stream).toArray(), offsets, null);
    }

    /** The number of bags, or of a plain feature's keys. */
    public int size() {
        return offsets == null ? keys.length : offsets.length - 1;
    }

    /** Passes {@link #size} rows to a sink. The combiner is null for a plain feature. */
    @Internal
    public void read(TableView table, Combiner combiner, RowSink sink) {
        if ((combiner == null) != (offsets == null)) {
            throw new IllegalArgumentException(
                    combiner == null
                            ? "a feature with no combiner takes no offsets: use Bags.plain"
                            : "bags need offsets");
        }
        if (combiner == null) {
            table.read(keys, sink);
        } else {
            Pooling.pool(table, keys, offsets, weights, combiner, sink);
        }
    }

    private static void checkOffsets(int[] offsets, int keys) {
        if (offsets.length == 0 || offsets[0] != 0 || offsets[offsets.length - 1] != keys) {
            throw new IllegalArgumentException("offsets must start at 0 and end at the number of ids, " + keys
                    + ": give one more offset than there are bags");
        }
        for (int bag = 1; bag < offsets.length; bag++) {
            if (offsets[bag] < offsets[bag - 1]) {
                throw new IllegalArgumentException(
                        "offsets must not decrease, but offset " + bag + " is " + offsets[bag]);
            }
        }
    }
}
