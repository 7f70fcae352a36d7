package io.mxbridge.spark.training.internal.model;

import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * The driver's half of a model. Only it changes anything, once a step, so a task that runs twice does no harm.
 *
 * @param <M> the model
 * @param <E> an example
 * @param <P> the rows of one step's keys
 */
public interface Learner<M, E, P> {
    M model();

    Differentiator<E, P> differentiator();

    /**
     * @param width the values in a row
     * @param sparse whether steps touch different rows, which the driver must learn from the workers. If not, the one key is 0
     * @param float64 whether the weights have that type
     */
    record RowFormat(int width, boolean sparse, boolean float64) {}

    RowFormat format();

    default KeySpace keySpace() {
        return KeySpace.PLAIN;
    }

    /** How many steps the model has taken in its life. */
    long steps();

    /**
     * The rows for one step of the plan, which may be asked for again after a failure, or after resuming from one.
     *
     * @param occurrences tells how often {@link Differentiator#keys} listed each key, or after the first epoch 0
     */
    default P read(long[] keys, long step, Supplier<int[]> occurrences) {
        return read(keys);
    }

    /** A copy of the rows of these keys. */
    P read(long[] keys);

    /** The same for a step that will not be taken. A model whose reads insert or count keys must do neither here. */
    default P peek(long[] keys) {
        return read(keys);
    }

    /** Takes one step, on gradients that are sums over {@code examples} examples. */
    void apply(long[] keys, double[] gradients, int examples, double meanLoss);

    default void startEpoch() {}

    default void endEpoch() {}

    /** Replaces the file, all at once, by the model and a line of progress. */
    void save(Path file, String progress) throws IOException;

    /**
     * Takes the weights, slots and step count of a saved model of the same kind.
     *
     * @param checkProgress sees the file's line first, or "" if it has none, and throws to leave the model as it is
     */
    void restore(Path file, Consumer<String> checkProgress) throws IOException;
}
