package io.mxbridge.internal.table.search;

import io.mxbridge.internal.Ranges;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.table.Metric;
import java.util.Arrays;
import java.util.Objects;

/**
 * What a caller asks of {@link Nearest}. The memory is the caller's, and each value is checked as it is copied.
 *
 * @param vectors the address of {@code count} float32 rows
 * @param excluded the address of {@code excludedCount} keys
 * @param offsets the address of {@code count + 1} int64 offsets into those, or 0 if none is excluded
 */
public record Queries(long vectors, long count, Metric metric, long excluded, long excludedCount, long offsets) {
    private static final int MOST_EXCLUDED = 1 << 28;

    public Queries {
        Objects.requireNonNull(metric, "metric");
        Ranges.closed("the number of excluded keys", excludedCount, 0, MOST_EXCLUDED);
    }

    public Queries(long vectors, long count, Metric metric) {
        this(vectors, count, metric, 0, 0, 0);
    }

    /** The same queries with a bag of keys to leave out for each, unless {@code bagOffsets} is 0. */
    public Queries excluding(long keys, long keyCount, long bagOffsets, long bags) {
        if (bagOffsets == 0) {
            return this;
        }
        if (bags != count) {
            throw new IllegalArgumentException(
                    "exclude must have a bag for each of the " + count + " queries, got " + bags);
        }
        if (Memory.getLong(bagOffsets + bags * Long.BYTES) - Memory.getLong(bagOffsets) != keyCount) {
            throw new IllegalArgumentException("the offsets of exclude must span its " + keyCount + " keys");
        }
        return new Queries(vectors, count, metric, keys, keyCount, bagOffsets);
    }

    float[] vector(long query, int dim) {
        float[] vector = new float[dim];
        Memory.copy(vectors + query * dim * Float.BYTES, vector, dim);
        for (float value : vector) {
            if (!Float.isFinite(value)) {
                throw new IllegalArgumentException("queries must be finite, but query " + query + " has " + value);
            }
        }
        return vector;
    }

    /** A query's excluded keys, in ascending order. */
    long[] exclusions(long query) {
        if (offsets == 0) {
            return new long[0];
        }
        long base = Memory.getLong(offsets); // a slice of Arrow lists does not start at 0
        long from = Memory.getLong(offsets + query * Long.BYTES) - base;
        long to = Memory.getLong(offsets + (query + 1) * Long.BYTES) - base;
        if (from < 0 || to < from || to > excludedCount) {
            throw new IllegalArgumentException("the offsets of exclude must rise to its " + excludedCount
                    + " keys, but bag " + query + " runs from " + from + " to " + to);
        }
        long[] keys = new long[(int) (to - from)];
        Memory.copy(excluded + from * Long.BYTES, keys);
        Arrays.sort(keys);
        return keys;
    }
}
