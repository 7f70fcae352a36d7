package io.mxbridge.model.internal.batch;

import io.mxbridge.model.internal.cell.NumberReader;
import io.mxbridge.model.internal.schema.Curve;
import io.mxbridge.model.internal.schema.Field;
import io.mxbridge.model.internal.schema.Schema;
import io.mxbridge.model.internal.schema.VectorScales;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Encoded rows, ready for the arithmetic: each distinct key is listed once, and the entries of each field's {@link Lane}s
 * point into that list. A batch knows no table, so it can be built wherever the data is.
 */
public final class Batch {
    /** Where {@link Schema#BIAS} and {@link Schema#MISSING} are among the keys of every batch. */
    public static final int BIAS = 0;

    public static final int MISSING = 1;

    /** Keeps a value finite in float32, however small its field's scale. */
    private static final double LARGEST_VALUE = 1e30;

    private static final int MOST_VALUES = 1 << 28;

    private final Lane[] lanes;
    final double[] labels;
    /** By row: how much it counts, where 1 is usual. */
    private final float[] weights;

    /** By cell and row: what {@link #fill} reads. */
    final long[][] columns;
    /** The entries of the rows' bags, row after row, which {@link #fill} reads too. */
    long[] entries = {};

    private final DistinctKeys distinct = new DistinctKeys();
    private Schema schema;
    private long[] spareKeys = {};
    private int size;

    /** Room for one batch after another. */
    public Batch(Schema schema, int capacity) {
        this.schema = schema;
        List<Lane> all = new ArrayList<>();
        for (int at = 0; at < schema.fields().size(); at++) {
            Field field = schema.fields().get(at);
            boolean unbounded = field instanceof Field.Line || field instanceof Field.Vector;
            for (int lane = field instanceof Field.Quantity ? 3 : 1; lane > 0; lane--) {
                requireWithinLimit((all.size() + 1L) * capacity, capacity);
                all.add(new Lane(at, capacity, !(field instanceof Field.Category), unbounded));
            }
        }
        lanes = all.toArray(Lane[]::new);
        labels = new double[capacity];
        weights = new float[capacity];
        columns = new long[schema.cells()][capacity];
    }

    /** Builds a batch from rows that {@link Schema#encode} made. */
    public static Batch of(Schema schema, List<long[]> rows) {
        return new Batch(schema, rows.size()).holding(rows);
    }

    /** Takes such rows in place of those that it has. They must fit its room. */
    public Batch holding(List<long[]> rows) {
        int width = columns.length;
        long longs = 0;
        for (long[] cells : rows) {
            longs += cells.length - width;
        }
        reserveEntries(longs);
        int row = 0;
        int used = 0;
        for (long[] cells : rows) {
            for (int cell = 0; cell < width; cell++) {
                columns[cell][row] = cells[cell];
            }
            System.arraycopy(cells, width, entries, used, cells.length - width);
            used += cells.length - width;
            row++;
        }
        fill(rows.size());
        return this;
    }

    /** The number of rows. */
    public int size() {
        return size;
    }

    /** The distinct keys, those of the bias and of a missing value first. */
    public long[] keys() {
        return Arrays.copyOf(distinct.keys, distinct.count);
    }

    /** The number of rows in which each of the {@link #keys()} occurs. */
    public int[] occurrences() {
        return features().occurrences();
    }

    /** The rows without their labels, in the batch's own arrays. */
    public SparseRows features() {
        return new SparseRows(size, schema.width(), distinct.keys, distinct.count, lanes);
    }

    /** The label of each row, in the first {@link #size()} places of the batch's own array. */
    public double[] labels() {
        return labels;
    }

    /** How much each row counts, likewise. */
    public float[] weights() {
        return weights;
    }

    /** One cell of each row, likewise. */
    public long[] column(int cell) {
        return columns[cell];
    }

    public Schema schema() {
        return schema;
    }

    public int distinct() {
        return distinct.count;
    }

    /** Makes room for this many longs in {@link #entries}. */
    void reserveEntries(long longs) {
        requireWithinLimit(longs / 2, labels.length);
        if (entries.length < longs) {
            entries = new long[(int) (longs + longs / 4)];
        }
    }

    /** Makes the first rows of the {@link #columns} the contents. */
    void fill(int rows) {
        size = rows;
        int[] nextEntry = schema.hasBags() ? entryStarts() : null;
        int inBags = nextEntry == null ? 0 : nextEntry[rows] / 2;
        int longest = Math.max(labels.length, inBags);
        distinct.clear(labels.length * lanes.length + inBags, longest);
        spareKeys = spareKeys.length < longest ? new long[longest] : spareKeys;
        for (int at = 0; at < lanes.length; at++) {
            Lane lane = lanes[at];
            Field field = schema.fields().get(lane.field);
            distinct.startField();
            lane.size = rows;
            if (field instanceof Field.Category) {
                distinct.add(columns[lane.field], rows, lane.positions);
            } else if (field instanceof Field.Line line) {
                fillLine(line, lane);
            } else if (field instanceof Field.Quantity quantity) {
                fillKnots(quantity.curve(), lane, lanes[++at]);
                fillOwnKeys(quantity.curve(), lanes[++at]);
            } else {
                fillBag(field instanceof Field.Vector vector ? vector.scales() : VectorScales.NONE, lane, nextEntry);
            }
        }
        fillLabels();
    }

    /** Takes these rows, and those to come, by another schema's scales and knots. */
    public void rescale(Schema scaled) {
        if (scaled != schema) {
            schema = scaled;
            fill(size);
        }
    }

    public void requireLabels() {
        for (int row = 0; row < size; row++) {
            if (Double.isNaN(labels[row])) {
                throw new IllegalArgumentException("a row to learn from needs a label, and row " + row + " has none");
            }
        }
    }

    private void fillLabels() {
        int label = schema.fields().size();
        for (int row = 0; row < size; row++) {
            labels[row] = Double.longBitsToDouble(columns[label][row]);
            double weight = Double.longBitsToDouble(columns[label + 1][row]);
            weights[row] =
                    Double.isNaN(weight) ? 1 : (float) (weight / schema.label().usualWeight());
        }
    }

    private void fillLine(Field.Line line, Lane lane) {
        int position = MISSING;
        for (int row = 0; row < size; row++) {
            double number = Double.longBitsToDouble(columns[lane.field][row]);
            boolean present = !Double.isNaN(number);
            if (present && position == MISSING) {
                position = distinct.append(schema.fieldKey(lane.field));
            }
            lane.positions[row] = present ? position : MISSING;
            lane.values[row] = present ? finite((number - line.center()) / line.scale()) : 0;
        }
    }

    private void fillKnots(Curve curve, Lane below, Lane above) {
        int[] positions = new int[curve.knots().length];
        above.size = size;
        for (int row = 0; row < size; row++) {
            double number = Double.longBitsToDouble(columns[below.field][row]);
            boolean present = !Double.isNaN(number) && positions.length > 0;
            int before = present ? curve.knotBefore(number) : -1;
            float fraction = (float) curve.fraction(before, number);
            // A number that is within rounding of a knot leaves the other alone.
            boolean low = present && fraction < 1;
            below.positions[row] = low ? knotPosition(curve, below.field, Math.max(before, 0), positions) : MISSING;
            below.values[row] = low ? (1 - fraction) * (float) curve.gains()[Math.max(before, 0)] : 0;
            above.positions[row] = fraction > 0 ? knotPosition(curve, below.field, before + 1, positions) : MISSING;
            above.values[row] = fraction > 0 ? fraction * (float) curve.gains()[before + 1] : 0;
        }
    }

    private int knotPosition(Curve curve, int field, int knot, int[] positions) {
        if (positions[knot] == 0) {
            positions[knot] = distinct.append(curve.knotKey(schema.fieldKey(field), knot));
        }
        return positions[knot];
    }

    /** The keys of spikes, and of text. */
    private void fillOwnKeys(Curve curve, Lane lane) {
        long field = schema.fieldKey(lane.field);
        lane.size = size;
        for (int row = 0; row < size; row++) {
            long cell = columns[lane.field][row];
            boolean text = NumberReader.isText(cell);
            spareKeys[row] = text ? Curve.textKey(field, cell) : curve.spikeKey(field, Double.longBitsToDouble(cell));
            lane.values[row] = text ? 1 : Curve.SPIKE;
        }
        distinct.add(spareKeys, size, lane.positions);
    }

    private void fillBag(VectorScales scales, Lane lane, int[] nextEntry) {
        long[] counts = columns[lane.field];
        lane.reserve((int) Arrays.stream(counts, 0, size).sum());
        lane.size = 0;
        for (int row = 0; row < size; row++) {
            for (long left = counts[row]; left > 0; left--) {
                long key = entries[nextEntry[row]++];
                spareKeys[lane.size] = key;
                lane.rows[lane.size] = row;
                lane.values[lane.size++] =
                        finite(scales.scaled(key, Double.longBitsToDouble(entries[nextEntry[row]++])));
            }
        }
        distinct.add(spareKeys, lane.size, lane.positions);
    }

    /** Where each row's entries start in {@link #entries}, and where the last row's end. */
    private int[] entryStarts() {
        int[] starts = new int[size + 1];
        for (int field = 0; field < schema.fields().size(); field++) {
            for (int row = 0; row < size && schema.fields().get(field).multi(); row++) {
                starts[row + 1] += 2 * (int) columns[field][row];
            }
        }
        for (int row = 0; row < size; row++) {
            starts[row + 1] += starts[row];
        }
        return starts;
    }

    private static float finite(double value) {
        return (float) Math.max(-LARGEST_VALUE, Math.min(value, LARGEST_VALUE));
    }

    private static void requireWithinLimit(long values, int rows) {
        if (values > MOST_VALUES) {
            throw new IllegalArgumentException(
                    "a batch holds at most 2^28 values, and " + rows + " of these rows have more: use fewer rows");
        }
    }
}
