package io.mxbridge.coding.solver.internal;

import io.mxbridge.coding.internal.Matrix;
import io.mxbridge.coding.runner.RoundPolicy;
import io.mxbridge.coding.runner.Workers;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;

/** The training data, wherever it lies. A solver sends work to its blocks, and never asks for them. */
public interface Rows {
    /** Merges what every block gives, in any order. It is empty if there are no rows. */
    <R> Optional<R> reduce(Pass<R> pass, Merge<R> merge);

    /**
     * Encodes every block, and gives each worker its share of each.
     *
     * @param encode gives one matrix for each worker
     * @param checksum what the blocks' checksums added up to when they were first read
     */
    Workers<EncodedShard> deal(Pass<Matrix[]> encode, int workers, long checksum, RoundPolicy policy);

    /** Makes a worker of each element, in the kind of place where the rows lie. */
    <D> Workers<D> place(List<D> data, RoundPolicy policy);

    @FunctionalInterface
    interface Pass<R> extends Serializable {
        R over(RowBlock block);
    }

    /** May change and return its first argument. */
    @FunctionalInterface
    interface Merge<R> extends Serializable {
        R of(R left, R right);
    }
}
