package io.mxbridge.spark.training;

import io.mxbridge.coding.Weights;
import java.io.Serializable;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** All that one worker keeps: its row of the code, a part for each entry of that row, and the model's arithmetic. */
record Shard<E, P>(Weights row, List<Part<E>> parts, Differentiator<E, P> differentiator) implements Serializable {
    static <E, P> Shard<E, P> of(Weights row, IntFunction<Part<E>> part, Differentiator<E, P> differentiator) {
        return new Shard<>(
                row,
                IntStream.range(0, row.size()).map(row::index).mapToObj(part).toList(),
                differentiator);
    }
}
