package io.mxbridge.model;

import io.mxbridge.internal.Internal;
import io.mxbridge.internal.checkpoint.SaveKind;
import io.mxbridge.model.internal.ModelEngine;
import io.mxbridge.model.internal.ModelSettings;
import io.mxbridge.model.internal.batch.Batch;
import io.mxbridge.model.internal.schema.Curve;
import io.mxbridge.model.internal.schema.Field;
import io.mxbridge.model.internal.schema.Label;
import io.mxbridge.model.internal.schema.Schema;
import io.mxbridge.optim.MxOptimizer;
import io.mxbridge.table.Checkpoint;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;

/**
 * A click or rating model over raw field values. It reads and writes the file of {@code mxbridge train}.
 *
 * <pre>{@code
 * try (FactorizationMachine model = FactorizationMachine.load(Path.of("clicks.model"))) {
 *     double chance = model.predict(Map.of("user", "007", "city", "Lyon", "price", 12.5));
 * }
 * }</pre>
 *
 * <p>A row maps field names, in any case, to strings, numbers, booleans, UUIDs, or dates and times, and 42, 42.0 and
 * "42" are one value. A value that is absent, null, blank or NaN adds no feature, and neither does one that training never saw. A field
 * of many values takes a collection, an array or separated text, and a sparse vector a map from indexes to numbers. Names that are not
 * fields are ignored. Any number of threads may use a model at once.
 */
public final class FactorizationMachine implements AutoCloseable {
    private final ModelEngine engine;

    /** Takes over a machine. */
    @Internal
    public FactorizationMachine(ModelEngine engine) {
        this.engine = engine;
    }

    /** Starts an untrained model, which needs a label and at least one field. */
    public static Builder builder() {
        return new Builder();
    }

    /**
     * Reads a model file.
     *
     * @throws io.mxbridge.table.InvalidFileException if the file is damaged, newer, or not a model
     */
    public static FactorizationMachine load(Path file) throws IOException {
        return new FactorizationMachine(ModelEngine.load(file));
    }

    /**
     * Reads a model file, and then what {@link #saveDelta} wrote after it.
     *
     * @throws io.mxbridge.table.InvalidFileException also if a delta is missing, repeated, out of order or from another base
     */
    public static FactorizationMachine load(Path file, List<Path> deltas) throws IOException {
        return new FactorizationMachine(ModelEngine.takeOver(Checkpoint.load(file, deltas), file));
    }

    /** The machine behind this model. */
    @Internal
    public ModelEngine engine() {
        return engine;
    }

    /** The names of the fields. */
    public List<String> fields() {
        return engine.schema().names();
    }

    /** The name of what is predicted. */
    public String label() {
        return engine.schema().label().name();
    }

    /** The negative and the positive class, or nothing if the label is a number. */
    public List<String> classes() {
        return engine.schema().label().classes();
    }

    /** The number of steps taken. */
    public long step() {
        return engine.step();
    }

    /**
     * Returns the predicted number, or the probability of the positive class.
     *
     * @throws IllegalArgumentException if a numeric field has no number, or the row has entries but none for a field
     */
    public double predict(Map<String, ?> row) {
        return predict(List.of(row))[0];
    }

    /** Scores several rows, which is quicker than one at a time. */
    public double[] predict(List<? extends Map<String, ?>> rows) {
        return engine.predict(encode(rows, null, null));
    }

    /**
     * Says why a row has its score. A field gets its own weights' part, and half of every pair that it is in.
     *
     * @return each field's contribution by its name, and the base by the empty name. They sum to the predicted number, or
     *     to the logit of the probability
     */
    public Map<String, Double> explain(Map<String, ?> row) {
        return engine.explain(row);
    }

    /**
     * Takes one step, on the gradients summed over a batch. The default optimizers suit a batch of any size.
     *
     * @param labels a number, or one of the {@link #classes}, for each row
     * @throws io.mxbridge.table.DivergenceException if the learning rate is too high
     */
    public void train(List<? extends Map<String, ?>> rows, List<?> labels) {
        learn(encode(rows, labels, null));
    }

    /**
     * The same, with a weight of 0 or more for each row. Their mean should be of the order of 1.
     *
     * @throws IllegalArgumentException if a weight is negative or not finite
     */
    public void train(List<? extends Map<String, ?>> rows, List<?> labels, double[] weights) {
        learn(encode(rows, labels, weights));
    }

    /** Writes the model with its optimizers' state. The file is replaced whole or not at all. */
    public void save(Path file) throws IOException {
        engine.save(file);
    }

    /**
     * Writes what has changed since the last save, delta or load.
     *
     * @throws IllegalStateException if the model has not been saved or loaded
     */
    public void saveDelta(Path file) throws IOException {
        engine.save(file, SaveKind.DELTA);
    }

    /**
     * Brings the model forward by the delta that follows its last save, delta or load. It must not have trained since.
     *
     * @throws io.mxbridge.table.InvalidFileException with nothing changed, if the delta is damaged or is not the next
     */
    public void applyDelta(Path file) throws IOException {
        engine.applyDelta(file);
    }

    /** Returns the model's memory. */
    @Override
    public void close() {
        engine.close();
    }

    private void learn(List<long[]> rows) {
        engine.learn(Batch.of(engine.schema(), rows), new double[rows.size()], true);
    }

    /** The labels and the weights may each be null. */
    private List<long[]> encode(List<? extends Map<String, ?>> rows, List<?> labels, double[] weights) {
        requireOneEach(rows, "labels", labels == null ? rows.size() : labels.size());
        requireOneEach(rows, "weights", weights == null ? rows.size() : weights.length);
        Schema schema = engine.schema();
        Iterator<?> label = (labels == null ? Collections.nCopies(rows.size(), null) : labels).iterator();
        List<long[]> encoded = new ArrayList<>(rows.size());
        for (Map<String, ?> row : rows) {
            Object[] values = schema.valuesOf(row);
            if (weights != null && !(weights[encoded.size()] >= 0 && Double.isFinite(weights[encoded.size()]))) {
                throw new IllegalArgumentException("weights must be finite and 0 or more, but row " + encoded.size()
                        + " has " + weights[encoded.size()]);
            }
            encoded.add(
                    weights == null
                            ? schema.encode(values, label.next())
                            : schema.encode(values, label.next(), weights[encoded.size()]));
        }
        return encoded;
    }

    private static void requireOneEach(List<?> rows, String what, int count) {
        if (rows.size() != count) {
            throw new IllegalArgumentException(rows.size() + " rows need as many " + what + ", got " + count);
        }
    }

    /** Builds a {@link FactorizationMachine}, with the defaults of {@code mxbridge train}. */
    public static final class Builder {
        private final List<Field> fields = new ArrayList<>();
        private Label label;
        private int factors;
        private MxOptimizer optimizer;
        private MxOptimizer factorOptimizer;
        private Double l2;
        private Double factorL2;
        private long seed;
        private int minCount = 1;
        private Long maxRows;

        private Builder() {}

        /** Predicts one of two classes, with logistic loss. An untrained model predicts {@code positiveShare}. */
        public Builder binaryLabel(String name, String negative, String positive, double positiveShare) {
            label = Label.binary(name, negative, positive, positiveShare);
            return this;
        }

        /** Predicts a number, with squared loss. Rough figures for its mean and deviation will do. */
        public Builder numericLabel(String name, double mean, double stddev) {
            label = Label.numeric(name, mean, stddev);
            return this;
        }

        /** Adds fields whose every distinct value is a feature. */
        public Builder categorical(String... names) {
            for (String name : names) {
                fields.add(Field.categorical(name));
            }
            return this;
        }

        /** Adds a quantity whose effect is a straight line, standardised by this mean and deviation until its values stray. */
        public Builder numeric(String name, double mean, double stddev) {
            fields.add(Field.line(name, mean, stddev));
            return this;
        }

        /**
         * Adds a quantity whose effect is a curve, as the numeric columns of {@code mxbridge train} have.
         *
         * @param sample some of its values, at whose quantiles the first knots go. Training adds knots where they lack
         */
        public Builder curve(String name, double... sample) {
            fields.add(new Field.Quantity(name, Curve.of(sample), false));
            return this;
        }

        /** Adds a field that has a set of values in each row: a collection, an array, or text with this separator. */
        public Builder multi(String name, String separator) {
            fields.add(new Field.Bag(name, separator));
            return this;
        }

        /** Gives a key weights only once it has occurred in this many rows. The default is 1. */
        public Builder minCount(int value) {
            minCount = value;
            return this;
        }

        /** Keeps at most this many keys, by evicting rare and stale ones. A batch must have fewer. */
        public Builder maxRows(long value) {
            maxRows = value;
            return this;
        }

        /** Sets the length of each feature's vector, in [0, 1024]. The default, 0, gives a linear model. */
        public Builder factors(int value) {
            factors = value;
            return this;
        }

        /** Sets the optimizer. The default is Ftrl. */
        public Builder optimizer(MxOptimizer value) {
            optimizer = value;
            return this;
        }

        /** Gives the factors their own optimizer. By default they share the other, or use Adagrad beside Ftrl. */
        public Builder factorOptimizer(MxOptimizer value) {
            factorOptimizer = value;
            return this;
        }

        /** Sets the penalty on a linear weight each time that its feature occurs, in [0, 10]. */
        public Builder l2(double value) {
            l2 = value;
            return this;
        }

        /** Sets the same penalty for factors, in [0, 10]. */
        public Builder factorL2(double value) {
            factorL2 = value;
            return this;
        }

        /** Sets the seed of the factors' random start. */
        public Builder seed(long value) {
            seed = value;
            return this;
        }

        /** Checks the settings and builds the model, which the caller closes. */
        public FactorizationMachine build() {
            if (label == null) {
                throw new IllegalArgumentException("a model needs a label: call binaryLabel or numericLabel");
            }
            ModelSettings settings = ModelSettings.withDefaults(
                            factors, optimizer, factorOptimizer, null, l2, factorL2, seed)
                    .bounded(minCount, maxRows);
            return new FactorizationMachine(new ModelEngine(new Schema(fields, label), settings));
        }
    }
}
