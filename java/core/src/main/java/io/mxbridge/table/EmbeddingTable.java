package io.mxbridge.table;

import io.mxbridge.internal.Internal;
import io.mxbridge.internal.Ranges;
import io.mxbridge.internal.checkpoint.CheckpointWriter;
import io.mxbridge.internal.checkpoint.SaveKind;
import io.mxbridge.internal.table.Snapshot;
import io.mxbridge.internal.table.TableEngine;
import io.mxbridge.internal.table.batch.KeyBatch;
import io.mxbridge.internal.table.rows.Bounds;
import io.mxbridge.internal.table.rows.TableSettings;
import io.mxbridge.optim.MxOptimizer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.schedule.ISchedule;

/**
 * A map from int64 keys to trainable float32 rows, which grows as keys arrive and lives outside the Java heap.
 *
 * <pre>{@code
 * try (EmbeddingTable table = EmbeddingTable.builder(16, new MxAdagrad(0.1)).build()) {
 *     INDArray ids = Nd4j.createFromArray(7L, -1L, 7L);
 *     INDArray rows = table.lookup(ids, true);
 *     table.applyGradients(ids, gradientOf(rows));
 * }
 * }</pre>
 *
 * <p>Contiguous INT64 keys and FLOAT values in 'c' order are read in place; others are converted. Results are copies.
 * Bad input throws {@link IllegalArgumentException} and changes nothing.
 *
 * <p>Any thread may call any method. Each call is atomic: calls that change the table take turns, and those that only
 * read it run side by side.
 */
public final class EmbeddingTable implements AutoCloseable {
    private final TableEngine engine;

    /** Takes over an engine. */
    @Internal
    public EmbeddingTable(TableEngine engine) {
        this.engine = engine;
    }

    /** Starts a table whose rows have {@code dim} weights, from 1 to 8192. */
    public static Builder builder(int dim, MxOptimizer optimizer) {
        return new Builder(dim, optimizer);
    }

    /**
     * Loads what {@link #save} wrote.
     *
     * @throws InvalidFileException if the file is damaged, truncated, foreign or newer, or holds several tables
     */
    public static EmbeddingTable load(Path file) throws IOException {
        return load(file, List.of());
    }

    /** Loads what {@link #save} wrote, under another cap than the stored one. */
    public static EmbeddingTable load(Path file, long maxBytes) throws IOException {
        return load(file, List.of(), maxBytes);
    }

    /**
     * Loads what {@link #save} wrote, and then what {@link #saveDelta} wrote after it.
     *
     * @throws InvalidFileException also if a delta is missing, repeated, out of order or from another base
     */
    public static EmbeddingTable load(Path file, List<Path> deltas) throws IOException {
        return Checkpoint.loadTable(file, deltas, OptionalLong.empty());
    }

    /** The same, under another cap than the stored one. */
    public static EmbeddingTable load(Path file, List<Path> deltas, long maxBytes) throws IOException {
        return Checkpoint.loadTable(file, deltas, OptionalLong.of(maxBytes));
    }

    /** The table's operations on raw memory. */
    @Internal
    public TableEngine engine() {
        return engine;
    }

    /** The number of weights in a row. */
    public int dim() {
        return engine.settings().dim();
    }

    /** The table's name, which is empty if it was given none. */
    public String name() {
        return engine.settings().name();
    }

    /** A copy of the optimizer. */
    public MxOptimizer optimizer() {
        return engine.settings().optimizer().clone();
    }

    /** Sets a constant learning rate for the steps to come. */
    public void setLearningRate(double rate) {
        engine.settings().optimizer().setLrAndSchedule(rate, null);
    }

    /** Sets a schedule for the steps to come. It is given the table's step, and epoch 0. */
    public void setLearningRate(ISchedule schedule) {
        engine.settings().optimizer().setLrAndSchedule(Double.NaN, schedule);
    }

    /** The number of steps taken. */
    public long step() {
        return engine.step();
    }

    /** The number of keys that have a row. */
    public long size() {
        return stats().rows();
    }

    /** Whether a key has a row. */
    public boolean contains(long key) {
        return engine.contains(key);
    }

    /** The table's size and history. */
    public TableStats stats() {
        return engine.stats();
    }

    /** The keys that have a row, in ascending order. */
    public INDArray keys() {
        try (Snapshot snapshot = new Snapshot(engine);
                Operands operands = new Operands()) {
            INDArray keys = Operands.result(DataType.INT64, snapshot.stats().rows());
            snapshot.export(operands.output(keys));
            return keys;
        }
    }

    /** Prepares keys of any shape for several calls. This changes nothing: it is lookups that count and insert. */
    public Addresses addresses(INDArray keys) {
        return addresses(JaggedArray.of(keys), null);
    }

    /**
     * Returns the weights of keys, in an array of their shape and one more axis.
     *
     * <p>Training counts the keys, and inserts those that are admitted. Keys with no row read zeros.
     *
     * @throws TableFullException with nothing changed
     */
    public INDArray lookup(INDArray keys, boolean train) {
        try (Addresses addresses = addresses(JaggedArray.of(keys), null)) {
            return lookup(addresses, train);
        }
    }

    /** As {@link #lookup(INDArray, boolean)}, with no hashing. */
    public INDArray lookup(Addresses addresses, boolean train) {
        return addresses.lookup(engine.alone(), train).get(0);
    }

    /**
     * Takes one step. The gradients of a repeated key are summed first, and those of keys not admitted are dropped.
     *
     * @param gradients shaped as a lookup's result; finite, with each key's sum at most 1e15 in magnitude
     * @throws TableFullException with nothing changed
     * @throws DivergenceException if a result was not finite, and was held back
     */
    public void applyGradients(INDArray keys, INDArray gradients) {
        try (Addresses addresses = addresses(keys)) {
            applyGradients(addresses, gradients);
        }
    }

    /** As {@link #applyGradients(INDArray, INDArray)}, with no hashing. */
    public void applyGradients(Addresses addresses, INDArray gradients) {
        addresses.applyGradients(engine.alone(), feature -> gradients);
    }

    /**
     * Returns one combined row for each bag. Padding keys are left out, and other keys with no row count as zeros.
     *
     * @param offsets where each bag starts among the keys, and then the number of keys
     * @param weights one for each key, or null for all ones
     */
    public INDArray lookupPooled(INDArray keys, INDArray offsets, INDArray weights, Combiner combiner, boolean train) {
        try (Addresses addresses = addresses(new JaggedArray(keys, offsets, weights), pooling(combiner))) {
            return lookup(addresses, train);
        }
    }

    /** Takes one step, from the gradient of what {@link #lookupPooled} returned for the same bags. */
    public void applyPooledGradients(
            INDArray keys, INDArray offsets, INDArray weights, Combiner combiner, INDArray gradients) {
        try (Addresses addresses = addresses(new JaggedArray(keys, offsets, weights), pooling(combiner))) {
            applyGradients(addresses, gradients);
        }
    }

    /**
     * Finds the exact {@code k} best rows for each query, and changes nothing.
     *
     * @param queries finite, of shape {@code [queries, dim]} or {@code [dim]}
     */
    public Neighbors nearest(INDArray queries, long k, Metric metric) {
        return Neighbors.find(engine, queries, k, metric, null, null);
    }

    /**
     * The same, with a bag of keys to leave out for each query.
     *
     * @param offsets where each query's bag starts among the excluded keys, and then the number of those
     */
    public Neighbors nearest(INDArray queries, long k, Metric metric, INDArray excluded, INDArray offsets) {
        return Neighbors.find(engine, queries, k, metric, excluded, offsets);
    }

    /**
     * Returns one of the optimizer's slots for these keys, with zeros for those that have no row. Its last axis is
     * {@link #dim} long, or 1 for a slot that is a single number for each row.
     */
    public INDArray slot(String name, INDArray keys) {
        try (Operands operands = new Operands();
                KeyBatch batch = batch(operands, keys)) {
            INDArray values = Operands.result(DataType.FLOAT, slotShape(name, keys));
            engine.readSlot(batch, name, operands.output(values));
            return values;
        }
    }

    /** Sets the weights of keys, inserting those that are missing whatever their count. Padding keys are skipped. */
    public void assign(INDArray keys, INDArray rows) {
        assign(keys, rows, Map.of());
    }

    /** Sets slots too, by name. The others keep their values, which in a new row are the initial ones. */
    public void assign(INDArray keys, INDArray rows, Map<String, INDArray> slots) {
        try (Operands operands = new Operands();
                KeyBatch batch = batch(operands, keys)) {
            long[] columns = new long[engine.settings().layout().columns()];
            columns[0] = operands.floats(rows, "rows", Operands.withDim(keys.shape(), dim()));
            slots.forEach((name, values) ->
                    columns[engine.settings().column(name)] = operands.floats(values, name, slotShape(name, keys)));
            engine.assign(batch, columns);
        }
    }

    /** Forgets keys with their counts, and returns how many had rows. If they come back, they start afresh. */
    public long remove(INDArray keys) {
        try (Operands operands = new Operands();
                KeyBatch batch = batch(operands, keys)) {
            return engine.remove(batch);
        }
    }

    /** Forgets the keys that training has not used for at least this many steps, and returns how many had rows. */
    public long evictIdle(long steps) {
        return engine.evict(OptionalLong.of(steps), OptionalLong.empty());
    }

    /** Keeps this many rows, those most often seen, forgets every other key, and returns how many had rows. */
    public long evictAllBut(long rows) {
        return engine.evict(OptionalLong.empty(), OptionalLong.of(rows));
    }

    /** An independent table that will train exactly as this one would. */
    public EmbeddingTable copy() {
        return new EmbeddingTable(engine.copy());
    }

    /** Writes all that is needed to resume. The file is replaced whole or not at all, and training waits meanwhile. */
    public void save(Path file) throws IOException {
        CheckpointWriter.alone(engine).save(file, SaveKind.FULL);
    }

    /**
     * Writes what has changed since the last save, delta or load, removals included. If it fails, the next holds it all.
     *
     * @throws IllegalStateException if the table has not been saved or loaded
     */
    public void saveDelta(Path file) throws IOException {
        CheckpointWriter.alone(engine).save(file, SaveKind.DELTA);
    }

    /**
     * Brings the table forward by the delta that follows its last save, delta or load. It must not have changed since.
     *
     * @throws InvalidFileException with nothing changed, if the delta is damaged or is not the next
     */
    public void applyDelta(Path file) throws IOException {
        new Checkpoint(Map.of(name(), this), Map.of()).applyDelta(file);
    }

    /** Waits for calls under way, and returns the table's memory. Closing again does nothing. */
    @Override
    public void close() {
        engine.close();
    }

    private Addresses addresses(JaggedArray keys, Combiner combiner) {
        return Addresses.of(engine.alone(), List.of(new FeatureSpec("", 0, combiner)), name -> keys);
    }

    private static Combiner pooling(Combiner combiner) {
        return Objects.requireNonNull(combiner, "combiner");
    }

    private long[] slotShape(String name, INDArray keys) {
        return Operands.withDim(keys.shape(), engine.settings().slotWidth(name));
    }

    private KeyBatch batch(Operands operands, INDArray keys) {
        return engine.batch(operands.integers(keys, "keys"), keys.length());
    }

    /** Builds an {@link EmbeddingTable}. */
    public static final class Builder {
        private final int dim;
        private final MxOptimizer optimizer;
        private String name = "";
        private Initializer initializer = Initializer.normal(0, 0.01);
        private long seed;
        private int accessThreshold = 1;
        private long[] paddingKeys = {};
        private long maxBytes = TableSettings.NO_CAP;
        private OptionalLong maxRows = OptionalLong.empty();
        private OptionalLong idleSteps = OptionalLong.empty();
        private long expectedKeys;

        private Builder(int dim, MxOptimizer optimizer) {
            this.dim = dim;
            this.optimizer = optimizer;
        }

        /** Names the table, in up to 255 characters. Tables with one name and seed give a key the same new row. */
        public Builder name(String value) {
            name = value;
            return this;
        }

        /** Sets how new weights are drawn. The default is normal, with a standard deviation of 0.01. */
        public Builder initializer(Initializer value) {
            initializer = value;
            return this;
        }

        /** Seeds the new rows, which depend only on the seed, the name and their key. The default is 0. */
        public Builder seed(long value) {
            seed = value;
            return this;
        }

        /** Admits a key once training lookups have seen it this often. The default, 1, admits at once. */
        public Builder accessThreshold(int value) {
            accessThreshold = value;
            return this;
        }

        /** Sets up to 4096 keys that read zeros and are never stored. By default there are none, not even −1. */
        public Builder paddingKeys(long... keys) {
            paddingKeys = keys.clone();
            return this;
        }

        /** Caps the memory of the rows and the index. A batch that would pass it is refused whole. */
        public Builder maxBytes(long value) {
            maxBytes = value;
            return this;
        }

        /**
         * Keeps at most this many rows, and four times as many pending counts, by evicting rare and stale keys. A
         * training batch with more distinct keys is refused whole.
         */
        public Builder maxRows(long value) {
            maxRows = OptionalLong.of(value);
            return this;
        }

        /** Evicts the keys that training has not used for this many steps, within an eighth as many more. */
        public Builder idleSteps(long value) {
            idleSteps = OptionalLong.of(value);
            return this;
        }

        /**
         * Sizes the index for this many keys at once, at about 32 bytes each, so that the table fills faster. It is only a
         * hint: the table grows beyond it, no result depends on it, and it is not saved.
         */
        public Builder expectedKeys(long value) {
            expectedKeys = value;
            return this;
        }

        /** Checks the settings and creates the table, which the caller closes. */
        public EmbeddingTable build() {
            Ranges.closed("expected_keys", expectedKeys, 0, Integer.MAX_VALUE);
            TableEngine engine = new TableEngine(new TableSettings(
                    dim,
                    optimizer,
                    name,
                    initializer,
                    seed,
                    accessThreshold,
                    paddingKeys,
                    maxBytes,
                    new Bounds(maxRows, idleSteps)));
            engine.expect(expectedKeys);
            return new EmbeddingTable(engine);
        }
    }
}
