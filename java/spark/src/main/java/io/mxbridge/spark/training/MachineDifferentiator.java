package io.mxbridge.spark.training;

import io.mxbridge.model.internal.Batch;
import io.mxbridge.model.internal.Objective;
import io.mxbridge.model.internal.Schema;
import java.util.Arrays;
import java.util.List;

/** A factorization machine's arithmetic on a worker, which has encoded examples and a step's rows but no table. */
record MachineDifferentiator(Schema schema, Objective objective) implements Differentiator<long[], float[]> {
    /** Encodes the values of the fields, and a label, as an example. */
    long[] encode(Object[] values, Object label) {
        long[] cells = schema.encode(values, label);
        if (Double.isNaN(Double.longBitsToDouble(cells[values.length]))) {
            throw new IllegalArgumentException(
                    "the label '" + schema.label().name() + "' is missing in a row: fill it in, or remove such rows");
        }
        return cells;
    }

    @Override
    public long[] keys(List<long[]> examples) {
        return batch(examples).keys();
    }

    @Override
    public Sums sums(List<long[]> examples, long[] keys, float[] rows, long seed) {
        Batch batch = batch(examples);
        int[] positions = Arrays.stream(batch.keys())
                .mapToInt(key -> Arrays.binarySearch(keys, key))
                .toArray();
        int width = objective.width();
        float[] own = new float[positions.length * width];
        for (int row = 0; row < positions.length; row++) {
            System.arraycopy(rows, positions[row] * width, own, row * width, width);
        }
        float[] gradients = new float[own.length];
        double loss = objective.gradients(batch, own, gradients);
        double[] wide = new double[gradients.length];
        Arrays.setAll(wide, i -> gradients[i]);
        return new Sums(positions, wide, loss);
    }

    @Override
    public int hash(long[] example) {
        return Arrays.hashCode(example);
    }

    private Batch batch(List<long[]> examples) {
        int width = schema.cells();
        long[] cells = new long[Math.multiplyExact(examples.size(), width)];
        for (int row = 0; row < examples.size(); row++) {
            System.arraycopy(examples.get(row), 0, cells, row * width, width);
        }
        return Batch.of(schema, cells);
    }
}
