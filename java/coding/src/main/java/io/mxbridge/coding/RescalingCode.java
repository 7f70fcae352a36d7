package io.mxbridge.coding;

import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Adds up r rows of zeros and ones with the weight {@code n/(r·d)}, where a part has d copies on average. */
final class RescalingCode extends MatrixCode {
    private static final long serialVersionUID = 1L;

    private final int quorum;
    private final double copies;

    RescalingCode(int workers, IntFunction<Weights> row, int quorum) {
        super(workers, workers, row);
        this.quorum = quorum;
        this.copies = IntStream.range(0, workers)
                .map(worker -> row(worker).size())
                .average()
                .orElseThrow();
    }

    @Override
    Optional<Weights> decode(int[] arrived) {
        return arrived.length < quorum
                ? Optional.empty()
                : Optional.of(Weights.uniform(arrived, workers() / (arrived.length * copies)));
    }
}
