package io.mxbridge.internal.table.search;

import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.memory.Shortlist;
import io.mxbridge.table.Metric;
import java.util.Arrays;

/**
 * One query's best rows so far, which several threads add to.
 *
 * <p>This defines a score: products and sums in float64, in a fixed order, rounded once to float32. No finite row can
 * overflow that. A score beyond float32 keeps its place in the order, and is reported as the largest float32.
 */
final class Ranking implements AutoCloseable {
    /** Beyond any product of a unit vector with a row that is screened. */
    static final float FAR = 1e30f;

    private static final long NO_KEY = -1;

    private final float[] query;
    private final double length;
    private final boolean cosine;
    private final long[] excluded;
    private final int places;
    private final Shortlist best = new Shortlist();

    Ranking(float[] query, Metric metric, long[] excluded, int places) {
        this.query = query;
        this.excluded = excluded;
        this.places = places;
        cosine = metric == Metric.COSINE;
        double squares = 0;
        for (float value : query) {
            squares += (double) value * value;
        }
        length = Math.sqrt(squares);
        best.start(places);
    }

    static double length(long row, int dim) {
        double squares = 0;
        for (int i = 0; i < dim; i++) {
            double weight = weight(row, i);
            squares += weight * weight;
        }
        return Math.sqrt(squares);
    }

    /** A query of zeros scores every row 0, so there is nothing to screen. */
    boolean isZero() {
        return length == 0;
    }

    /** One value of the query, once that is scaled to length 1. */
    float direction(int index) {
        return (float) (query[index] / length);
    }

    /** Scores a row, and returns the least that the query's direction must now score with a row for that to matter. */
    float offer(long key, long row, double rowLength) {
        long rank = rank(cosine ? (rowLength == 0 ? 0 : dot(row) / (length * rowLength)) : dot(row));
        boolean allowed = Arrays.binarySearch(excluded, key) < 0;
        long bar;
        synchronized (best) {
            if (allowed) {
                best.offer(rank, key);
            }
            bar = best.bar();
        }
        if (bar == Long.MIN_VALUE) {
            return -FAR;
        }
        double least = (score(bar) - Float.MIN_VALUE) / (cosine ? 1 : length); // a lower score may round up to the bar
        return (float) Math.max(-FAR, Math.min(FAR, least));
    }

    /** For a query that {@link #isZero}, on one thread. */
    void offerTie(long key) {
        if (Arrays.binarySearch(excluded, key) < 0) {
            best.offer(rank(0), key);
        }
    }

    void write(long keys, long scores) {
        long found = best.sort();
        for (long place = 0; place < places; place++) {
            double score = place < found
                    ? Math.max(-Float.MAX_VALUE, Math.min(Float.MAX_VALUE, score(best.rank(place))))
                    : Double.NEGATIVE_INFINITY;
            Memory.putLong(keys + place * Long.BYTES, place < found ? best.key(place) : NO_KEY);
            Memory.putFloat(scores + place * Float.BYTES, (float) score);
        }
    }

    @Override
    public void close() {
        best.close();
    }

    private double dot(long row) {
        double sum = 0;
        for (int i = 0; i < query.length; i++) {
            sum += query[i] * weight(row, i);
        }
        return sum;
    }

    private static double weight(long row, int index) {
        return Memory.getFloat(row + (long) index * Float.BYTES);
    }

    /** A long that orders as the rounded score does. Adding 0 turns −0 into 0. */
    private static long rank(double score) {
        double rounded = Math.abs(score) <= Float.MAX_VALUE ? (float) score : score;
        return flipNegative(Double.doubleToRawLongBits(rounded + 0.0));
    }

    private static double score(long rank) {
        return Double.longBitsToDouble(flipNegative(rank));
    }

    private static long flipNegative(long bits) {
        return bits ^ (bits >> 63 >>> 1);
    }
}
