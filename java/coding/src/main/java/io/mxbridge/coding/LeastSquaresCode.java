package io.mxbridge.coding;

import java.util.Optional;
import java.util.function.IntFunction;

/** Gets as near to the whole gradient as the first r rows allow. */
final class LeastSquaresCode extends MatrixCode {
    private static final long serialVersionUID = 1L;

    private final int quorum;

    LeastSquaresCode(int workers, IntFunction<Weights> row, int quorum) {
        super(workers, workers, row);
        this.quorum = quorum;
    }

    @Override
    Optional<Weights> decode(int[] arrived) {
        return arrived.length < quorum ? Optional.empty() : Optional.of(leastSquares(arrived));
    }
}
