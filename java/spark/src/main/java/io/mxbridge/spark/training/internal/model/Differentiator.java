package io.mxbridge.spark.training.internal.model;

import java.io.Serializable;
import java.util.List;

/**
 * The workers' half of a model: pure functions, safe on any number of threads.
 *
 * <p>Parameters are rows of equal width under keys, as the learner's {@link KeySpace} has them.
 *
 * @param <E> an example
 * @param <P> the rows of one step's keys
 */
public interface Differentiator<E, P> extends Serializable {
    /** The keys that some examples touch: each once or, if the learner counts keys, once for each occurrence. */
    long[] keys(List<E> examples);

    /**
     * Sums the loss and its gradient over some examples.
     *
     * @param keys the keys of {@code parameters}, in ascending order
     */
    Sums sums(List<E> examples, long[] keys, P parameters, long seed);

    /** The same examples, in the form in which they are quickest to send and smallest to keep. */
    default List<E> pack(List<E> examples) {
        return examples;
    }

    /** A hash that is the same in every process. */
    int hash(E example);

    /**
     * @param positions for each row of {@code gradients}, its place among the step's keys
     */
    record Sums(int[] positions, double[] gradients, double loss) {}
}
