package io.mxbridge.spark.training.internal.model;

import io.mxbridge.model.internal.BatchSums;
import io.mxbridge.model.internal.Objective;
import io.mxbridge.model.internal.batch.Batch;
import io.mxbridge.model.internal.schema.Schema;
import io.mxbridge.spark.internal.dataframe.PackedRows;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/**
 * A factorization machine's arithmetic on a worker, which has encoded examples and a step's rows but no table.
 *
 * @param counting whether keys are admitted by the number of their occurrences
 */
public record FmDifferentiator(Schema schema, Objective objective, boolean counting)
        implements Differentiator<long[], float[]> {
    /** Encodes the values of the fields, and a label, as an example. */
    public long[] encode(Object[] values, Object label) {
        long[] cells = schema.encode(values, label);
        if (Double.isNaN(Double.longBitsToDouble(cells[values.length]))) {
            throw new IllegalArgumentException(
                    "the label '" + schema.label().name() + "' is missing in a row: fill it in, or remove such rows");
        }
        return cells;
    }

    @Override
    public long[] keys(List<long[]> examples) {
        Batch batch = Batch.of(schema, examples);
        long[] keys = batch.keys();
        if (!counting) {
            return keys;
        }
        int[] occurrences = batch.occurrences();
        LongStream.Builder repeated = LongStream.builder();
        for (int at = 0; at < keys.length; at++) {
            for (int left = keys[at] == Schema.MISSING ? 1 : occurrences[at]; left > 0; left--) {
                repeated.add(keys[at]);
            }
        }
        return repeated.build().toArray();
    }

    @Override
    public Sums sums(List<long[]> examples, long[] keys, float[] rows, long seed) {
        Batch batch = Batch.of(schema, examples);
        int[] positions = SortedKeys.positions(keys, batch.keys());
        int width = objective.width();
        float[] own = new float[positions.length * width];
        for (int row = 0; row < positions.length; row++) {
            System.arraycopy(rows, positions[row] * width, own, row * width, width);
        }
        double[] predictions = new double[batch.size()];
        BatchSums sums = objective.sums(batch, own, new float[own.length], predictions);
        return new Sums(positions, pack(sums, positions.length), objective.loss(batch, predictions));
    }

    @Override
    public List<long[]> pack(List<long[]> examples) {
        return PackedRows.of(examples);
    }

    /** The values that a worker sends for a key: its gradients, and then its statistics. */
    int width() {
        return objective.width() + objective.statisticsWidth();
    }

    /** Reads the sum of the workers' coded gradients. */
    BatchSums unpack(double[] rows) {
        int split = objective.width();
        return new BatchSums(columns(rows, 0, split), columns(rows, split, objective.statisticsWidth()));
    }

    @Override
    public int hash(long[] example) {
        // Checkpoints hold these hashes, and those of the first release knew no cell for a weight.
        boolean plain = !schema.hasBags() && Double.isNaN(Double.longBitsToDouble(example[schema.cells() - 1]));
        return Arrays.hashCode(plain ? Arrays.copyOf(example, schema.cells() - 1) : example);
    }

    private double[] pack(BatchSums sums, int keys) {
        int split = objective.width();
        double[] rows = new double[keys * width()];
        for (int key = 0, at = 0; key < keys; key++) {
            for (int column = 0; column < width(); column++) {
                rows[at++] = column < split
                        ? sums.gradients()[key * split + column]
                        : sums.statistics()[key * objective.statisticsWidth() + column - split];
            }
        }
        return rows;
    }

    private float[] columns(double[] rows, int first, int count) {
        float[] chosen = new float[rows.length / width() * count];
        for (int start = first, at = 0; at < chosen.length; start += width()) {
            for (int column = 0; column < count; column++) {
                chosen[at++] = (float) rows[start + column];
            }
        }
        return chosen;
    }
}
