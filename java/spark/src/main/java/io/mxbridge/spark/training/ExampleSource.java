package io.mxbridge.spark.training;

import io.mxbridge.coding.GradientCode;
import io.mxbridge.coding.runner.RoundPolicy;
import io.mxbridge.coding.runner.Workers;
import io.mxbridge.spark.training.internal.data.DataShard;
import io.mxbridge.spark.training.internal.model.Differentiator;
import java.util.List;

/** The examples of a run, and the place where its workers will be: Spark, or threads. */
interface ExampleSource<E> {
    /** Reads the examples as far as {@link #deal} would have to in any case. */
    default void prepare() {}

    long count();

    /** The first examples, or all if there are fewer. */
    List<E> first(int count);

    /** Gives each worker the parts that the code assigns it. */
    <P> Workers<DataShard<E, P>> deal(GradientCode code, Differentiator<E, P> differentiator, RoundPolicy policy);

    /** Puts a worker with each element where {@link #deal} would put it. */
    <D> Workers<D> place(List<D> data, RoundPolicy policy);

    /** How many more tasks than this can run at once. */
    int spareSlots(int workers);
}
