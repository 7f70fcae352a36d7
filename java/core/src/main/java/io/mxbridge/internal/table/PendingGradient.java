package io.mxbridge.internal.table;

import io.mxbridge.internal.Ranges;
import io.mxbridge.internal.kernel.Kernels;
import io.mxbridge.internal.kernel.RowMath;
import io.mxbridge.internal.memory.Block;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.table.batch.Feature;
import io.mxbridge.internal.table.batch.FeatureRows;
import io.mxbridge.internal.table.batch.JaggedBatch;
import io.mxbridge.internal.table.batch.KeyBatch;
import io.mxbridge.internal.table.batch.Resolution;
import io.mxbridge.internal.table.batch.TableBatch;
import io.mxbridge.internal.table.batch.TableBatch.Span;
import io.mxbridge.internal.table.rows.TableSettings;
import io.mxbridge.internal.table.step.Gradients;
import java.util.stream.IntStream;

/**
 * A table's gradient between backward passes and the step that applies it: keys, with a summed row for each.
 *
 * <p>Each pass appends its own distinct keys. They are <em>coalesced</em>, which sums those of several passes in the
 * order of their arrival, before they are used and whenever their number has doubled. So memory follows the distinct
 * keys, however many passes there are. The memory is kept for the next step.
 *
 * <p>Backward passes may come from any threads. As in PyTorch, none may run beside the step.
 */
public final class PendingGradient implements AutoCloseable {
    /** Stands for the gradient of a feature that the loss did not use. */
    public static final FeatureRows UNUSED = new FeatureRows(KeyBatch.NO_ROW, 0);

    final TableEngine table;
    /** That of the one batch whose keys these are. Adding any others forgets it. */
    final Resolution resolution = new Resolution();

    private final long rowBytes;
    private final RowMath math;
    private Block keys = new Block();
    private Block sums = new Block();
    private int size;
    /** The size when the keys were last distinct. */
    private int coalesced;

    private boolean present;

    public PendingGradient(TableEngine table) {
        this.table = table;
        rowBytes = table.settings().layout().weightBytes();
        math = Kernels.rowMath(table.settings().dim());
    }

    public TableSettings settings() {
        return table.settings();
    }

    /** Whether a backward pass has reached the table, even with no keys. Only then does it take a step. */
    public synchronized boolean isPresent() {
        return present;
    }

    public synchronized int size() {
        return size;
    }

    public long rowBytes() {
        return rowBytes;
    }

    /** The address of the keys, until the next change. */
    public synchronized long keys() {
        return keys.address();
    }

    /** The address of their rows, until the next change. */
    public synchronized long sums() {
        return sums.address();
    }

    /**
     * Adds {@code factor} times a batch's gradient.
     *
     * @param rows by the features' numbers. A key that only {@link #UNUSED} features have is left out
     */
    public synchronized void add(TableBatch batch, FeatureRows[] rows, float factor) {
        if (batch.spans.stream().allMatch(span -> rows[span.number()] == UNUSED)) {
            return;
        }
        int first = size;
        append(batch, rows);
        if (first == 0) {
            resolution.copyFrom(batch.keys);
        }
        if (batch.spans.stream().anyMatch(span -> rows[span.number()] == UNUSED)) {
            retain(first, used(batch, rows));
        }
        scaleFrom(first, factor);
        present = true;
        if (first == 0) {
            coalesced = size;
        } else if (size > 2L * coalesced) {
            coalesce();
        }
    }

    /** Adds keys and their rows as they are. */
    public synchronized void add(long moreKeys, long moreSums, int count) {
        reserve(count);
        Memory.copy(moreKeys, keyAt(size), (long) count * Long.BYTES);
        Memory.copy(moreSums, sumAt(size), count * rowBytes);
        size += count;
        present = true;
    }

    /** Makes the keys distinct. */
    public synchronized void coalesce() {
        if (coalesced == size) {
            return;
        }
        try (JaggedBatch batch = table.alone().batch(asFeature("", 0));
                PendingGradient merged = new PendingGradient(table)) {
            merged.append(batch.table(0), table.alone().apart(batch, sums.address()));
            Block formerKeys = keys;
            Block formerSums = sums;
            keys = merged.keys;
            sums = merged.sums;
            coalesced = size = merged.size;
            merged.keys = formerKeys;
            merged.sums = formerSums;
        }
    }

    /** Makes the keys distinct, leaves out those that have no row, and returns how many remain. */
    public synchronized int dropRowless() {
        coalesce();
        retain(0, withRows());
        return coalesced = size;
    }

    public synchronized void scale(float factor) {
        scaleFrom(0, factor);
    }

    /**
     * The sum of {@code |g|^order} over every value, or the largest magnitude if the order is infinite. The step drops the
     * gradient of a key that has no row, so that does not count.
     */
    public synchronized double sumOfPowers(double order) {
        coalesce();
        double total = 0;
        for (int at : withRows()) {
            total = addPowers(total, sumAt(at), order);
        }
        return total;
    }

    public synchronized boolean isFinite() {
        coalesce();
        return Float.isFinite(Gradients.largestMagnitude(sums.address(), size * rowBytes));
    }

    public synchronized void clear() {
        coalesced = size = 0;
        present = false;
        resolution.forget();
    }

    @Override
    public synchronized void close() {
        clear();
        keys.close();
        sums.close();
        resolution.close();
    }

    /** Readies it for a step. Several batches may have more keys than a table takes at once, but not more rows. */
    synchronized void settle() {
        coalesce();
        if (size > table.settings().bounds().mostRows()) {
            dropRowless();
        }
    }

    Feature asFeature(String name, int place) {
        return Feature.plain(name, place, keys.address(), size);
    }

    private long keyAt(long place) {
        return keys.address() + place * Long.BYTES;
    }

    private long sumAt(long place) {
        return sums.address() + place * rowBytes;
    }

    /** The places of the keys that have rows. */
    private int[] withRows() {
        try (JaggedBatch batch = table.alone().distinctBatch(asFeature("", 0))) {
            KeyBatch resolved = batch.table(0).keys;
            resolution.copyTo(resolved);
            return table.reading(() -> {
                table.store.resolve(resolved);
                return IntStream.range(0, size)
                        .filter(at -> resolved.rows.get(at) != KeyBatch.NO_ROW)
                        .toArray();
            });
        }
    }

    private double addPowers(double earlier, long row, double order) {
        if (Double.isInfinite(order)) {
            return Math.max(earlier, math.largestMagnitude(row, rowBytes));
        }
        double total = earlier;
        for (long at = row; at < row + rowBytes; at += Float.BYTES) {
            double value = Memory.getFloat(at);
            total += order == 2 ? value * value : Math.pow(Math.abs(value), order);
        }
        return total;
    }

    private void append(TableBatch batch, FeatureRows[] rows) {
        reserve(batch.keys.uniques());
        Memory.copy(batch.keys.keys.address(), keyAt(size), (long) batch.keys.uniques() * Long.BYTES);
        new Gradients(batch, rows, rowBytes).sumAll(sumAt(size));
        size += batch.keys.uniques();
    }

    /** Of the keys from {@code first} on, keeps those at some ascending places, counted from there. */
    private void retain(int first, int[] places) {
        for (int at = 0; at < places.length; at++) {
            Memory.putLong(keyAt(first + at), Memory.getLong(keyAt(first + places[at])));
            math.copy(sumAt(first + places[at]), sumAt(first + at), rowBytes);
        }
        size = first + places.length;
        resolution.forget();
    }

    private void scaleFrom(int first, float factor) {
        for (int at = first; factor != 1 && at < size; at++) {
            math.addScaled(KeyBatch.NO_ROW, factor, sumAt(at), sumAt(at), rowBytes);
        }
    }

    /** The uniques that a used feature has. */
    private static int[] used(TableBatch batch, FeatureRows[] rows) {
        boolean[] used = new boolean[batch.keys.uniques()];
        for (Span span : batch.spans) {
            for (int at = 0;
                    rows[span.number()] != UNUSED && at < span.feature().size();
                    at++) {
                used[batch.keys.uniqueAt(span.firstPosition() + at)] = true;
            }
        }
        return IntStream.range(0, used.length).filter(unique -> used[unique]).toArray();
    }

    private void reserve(int more) {
        resolution.forget();
        long wanted = Ranges.closed("the number of ids in a step", (long) size + more, 0, KeyBatch.LIMIT);
        keys = enlarged(keys, (long) size * Long.BYTES, wanted * Long.BYTES);
        sums = enlarged(sums, size * rowBytes, wanted * rowBytes);
    }

    private static Block enlarged(Block block, long used, long wanted) {
        if (wanted <= block.bytes()) {
            return block;
        }
        Block larger = new Block(wanted + wanted / 2);
        Memory.copy(block.address(), larger.address(), used);
        block.close();
        return larger;
    }
}
