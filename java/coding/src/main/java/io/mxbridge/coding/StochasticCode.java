package io.mxbridge.coding;

import java.util.BitSet;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Part j has dⱼ copies of weight {@code 1/(dⱼ(1 − p))}, so the plain sum of what arrives is unbiased if each worker is
 * missing with probability p = s/n. Any set decodes; a step waits for n − s workers, which makes that probability so.
 */
final class StochasticCode extends MatrixCode {
    private static final long serialVersionUID = 1L;

    private final int quorum;

    /** @param holders for each part, the workers that hold it */
    StochasticCode(BitSet[] holders, int workers, int stragglers) {
        super(workers, holders.length, worker -> row(holders, worker, 1 - (double) stragglers / workers));
        this.quorum = workers - stragglers;
    }

    @Override
    Optional<Weights> decode(int[] arrived) {
        return Optional.of(Weights.uniform(arrived, 1));
    }

    @Override
    public boolean suffices(BitSet arrived) {
        return arrived.cardinality() >= quorum;
    }

    private static Weights row(BitSet[] holders, int worker, double presence) {
        int[] parts = IntStream.range(0, holders.length)
                .filter(part -> holders[part].get(worker))
                .toArray();
        return Weights.of(
                parts,
                IntStream.of(parts)
                        .mapToDouble(part -> 1 / (holders[part].cardinality() * presence))
                        .toArray());
    }
}
