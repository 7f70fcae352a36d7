package io.mxbridge.internal.table.step;

import static java.util.stream.Collectors.joining;

import io.mxbridge.internal.Parallel;
import io.mxbridge.internal.kernel.Kernels;
import io.mxbridge.internal.kernel.RowMath;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.memory.Prefetch;
import io.mxbridge.internal.memory.Scratch;
import io.mxbridge.internal.table.batch.FeatureRows;
import io.mxbridge.internal.table.batch.KeyBatch;
import io.mxbridge.internal.table.batch.TableBatch;
import io.mxbridge.internal.table.batch.TableBatch.Span;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;

/** One table's gradients, where its features' lie, which it sums for each key in batch order. */
public final class Gradients {
    /** A larger sum is taken for a fault. Its square is still well within float32. */
    public static final float LIMIT = 1e15f;

    private static final int ONE = Float.floatToRawIntBits(1);
    private static final long SCAN_BYTES = 64 << 10;
    private static final long LISTED_AT_ONCE = 2048;

    /** Gradients up to this size stay in a core's own cache. */
    private static final long CACHED_BYTES = 512 << 10;

    /** What a sum starts from. Adding to a negative zero changes no value, not even the sign of a zero. */
    private static final long NO_TERMS = negativeZeros();

    final KeyBatch batch;
    private final TableBatch features;
    private final FeatureRows[] rows;
    private final RowMath math;
    private final long rowBytes;
    /** Whether each key has one gradient, with no scale. */
    private final boolean asGiven;

    /** Takes the rows of every feature, by its number. */
    public Gradients(TableBatch features, FeatureRows[] rows, long rowBytes) {
        this.features = features;
        this.rows = rows;
        this.rowBytes = rowBytes;
        batch = features.keys;
        math = Kernels.rowMath(rowBytes / Float.BYTES);
        asGiven = !features.isPooled() && batch.uniques() == batch.size();
        batch.link();
        batch.gradients.reserve(batch.capacity());
        batch.gradientScales.reserve(batch.capacity());
        if (!asGiven) {
            Prefetch.range(batch.gradients.address(), (long) batch.size() * Long.BYTES);
            Prefetch.range(batch.gradientScales.address(), (long) batch.size() * Float.BYTES);
        }
        for (Span span : features.spans) {
            long grain = span.feature().rowsWith(LISTED_AT_ONCE);
            Parallel.forEach(span.feature().rows(), grain, (from, to) -> list(span, (int) from, (int) to));
        }
    }

    /** The largest magnitude in some float32 values, or NaN if any is NaN. */
    public static float largestMagnitude(long values, long bytes) {
        RowMath math = Kernels.rowMath(bytes / Float.BYTES);
        AtomicInteger bits = new AtomicInteger();
        Parallel.forEach(bytes, SCAN_BYTES, (from, to) -> {
            float largest = math.largestMagnitude(values + from, to - from);
            bits.accumulateAndGet(Float.floatToIntBits(largest), Math::max);
        });
        return Float.intBitsToFloat(bits.get());
    }

    /**
     * Refuses the batch, naming a key, if that key's sum is not finite or is beyond the limit.
     *
     * @param largestValue at least the {@link #largestMagnitude} of the gradients
     */
    public void check(float largestValue) {
        // That nearly always shows that no sum can get there. Rounding at most doubles each term.
        if (2.0 * largestValue * features.largestScale() * batch.size() <= LIMIT) {
            return;
        }
        for (int unique = 0; unique < batch.uniques(); unique++) {
            float largest = math.largestMagnitude(Memory.getLong(sums(unique, 1)), rowBytes);
            if (!(largest <= LIMIT)) {
                throw new IllegalArgumentException("grads must be finite, and sum to at most 1e15 in magnitude for each"
                        + " key, but key " + batch.key(unique) + featuresOf(unique) + " has " + largest
                        + ": nothing was applied");
            }
        }
    }

    /** Fetches those that are a few columns of a matrix, where the processor would not see the next row coming. */
    void prefetch() {
        for (Span span : features.spans) {
            FeatureRows own = rows[span.number()];
            if (span.feature().rows() * rowBytes <= CACHED_BYTES) {
                Prefetch.strided(own.address(), own.stride(), span.feature().rows(), rowBytes);
            }
        }
    }

    /** Writes every key's sum. */
    public void sumAll(long out) {
        prefetch();
        int atOnce = Prefetch.rowsAtOnce(rowBytes);
        for (long first = 0; first < batch.uniques(); first += atOnce) {
            int count = (int) Math.min(atOnce, batch.uniques() - first);
            math.gather(sums(first, count), count, out + first * rowBytes, rowBytes, rowBytes);
        }
    }

    /**
     * Sums the gradients of up to {@link Prefetch#rowsAtOnce} keys, and returns a list of the sums' addresses, which holds
     * until this thread next uses its {@link Scratch}. A gradient that needs no arithmetic stays where it lies.
     */
    long sums(long first, int count) {
        if (asGiven) {
            return batch.gradients.at(first);
        }
        long list = Scratch.address();
        long due = list + Prefetch.MOST_ROWS * Long.BYTES;
        long sum = due + Prefetch.MOST_ROWS * Long.BYTES;
        // Which keys need arithmetic cannot be predicted, so they are listed with no branch.
        long end = due;
        for (int i = 0; i < count; i++) {
            int place = batch.firstPlace(first + i);
            int repeats = batch.firstPlace(first + i + 1) - place - 1;
            int work = repeats | Float.floatToRawIntBits(batch.gradientScales.get(place)) ^ ONE;
            Memory.putLong(list + (long) i * Long.BYTES, batch.gradients.get(place));
            Memory.putLong(end, i);
            end += ((work | -work) >>> 31) * Long.BYTES;
        }
        for (; due != end; due += Long.BYTES, sum += rowBytes) {
            long i = Memory.getLong(due);
            int place = batch.firstPlace(first + i);
            int terms = batch.firstPlace(first + i + 1) - place;
            long scales = batch.gradientScales.address() + (long) place * Float.BYTES;
            math.addRows(NO_TERMS, scales, batch.gradients.at(place), terms, sum, rowBytes);
            Memory.putLong(list + i * Long.BYTES, sum);
        }
        return list;
    }

    private void list(Span span, int from, int to) {
        FeatureRows own = rows[span.number()];
        if (!span.feature().isPooled()) {
            for (int row = from; row < to; row++) {
                list(span.firstPosition() + row, own.at(row), 1);
            }
            return;
        }
        for (int bag = from, position = features.bagStart(span, from); bag < to; bag++) {
            for (int end = features.bagStart(span, bag + 1); position < end; position++) {
                list(position, own.at(bag), batch.scales.get(position));
            }
        }
    }

    private void list(int position, long gradient, float scale) {
        int place = batch.place(position);
        batch.gradients.set(place, gradient);
        batch.gradientScales.set(place, scale);
    }

    private String featuresOf(int unique) {
        String names = features.spans.stream()
                .filter(span -> !span.feature().name().isEmpty() && holds(span, unique))
                .map(span -> "'" + span.feature().name() + "'")
                .distinct()
                .collect(joining(" and "));
        return names.isEmpty() ? "" : " of " + names;
    }

    private static long negativeZeros() {
        long row = Memory.zerosForever(KeyBatch.LARGEST_DIM * Float.BYTES);
        for (long at = 0; at < KeyBatch.LARGEST_DIM; at++) {
            Memory.putFloat(row + at * Float.BYTES, -0f);
        }
        return row;
    }

    private boolean holds(Span span, int unique) {
        return LongStream.range(0, span.feature().size())
                .anyMatch(at -> batch.uniqueAt(span.firstPosition() + at) == unique);
    }
}
