package io.mxbridge.coding;

import java.util.Arrays;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.commons.math3.complex.Complex;

/**
 * With α = e^(2πi/n), column j holds the values at α⁰, α¹, … of a polynomial that is 1 at zero, and 0 at α^r for each of
 * the n − s − 1 workers r that lack part j. Any n − s values fix it, so decoding is Lagrange interpolation at zero.
 */
final class ReedSolomonCode extends MatrixCode {
    private static final long serialVersionUID = 1L;

    private final Complex[] factors;
    private final int quorum;

    ReedSolomonCode(int workers, int stragglers) {
        this(factors(workers), stragglers);
    }

    private ReedSolomonCode(Complex[] factors, int stragglers) {
        super(factors.length, factors.length, worker -> row(factors, stragglers, worker));
        this.factors = factors;
        this.quorum = factors.length - stragglers;
    }

    @Override
    Optional<Weights> decode(int[] arrived) {
        if (arrived.length < quorum) {
            return Optional.empty();
        }
        Weights lagrange = weights(
                arrived,
                worker -> product(factors, worker, Arrays.stream(arrived).filter(other -> other != worker))
                        .reciprocal());
        return Optional.of(lagrange).filter(this::isAccurate);
    }

    private static Weights row(Complex[] factors, int stragglers, int worker) {
        int workers = factors.length;
        // Workers part − s … part hold a part, so those that lack it are the n − s − 1 after it.
        return weights(
                window(worker, workers, stragglers),
                part -> product(factors, worker, IntStream.range(part + 1, part + workers - stragglers)));
    }

    /** {@code ∏ (1 − α^(worker − r))} over the other workers r. */
    private static Complex product(Complex[] factors, int worker, IntStream others) {
        return others.mapToObj(other -> factors[Math.floorMod(worker - other, factors.length)])
                .reduce(Complex.ONE, Complex::multiply);
    }

    /** {@code 1 − α^k} for each k. */
    private static Complex[] factors(int workers) {
        return IntStream.range(0, workers)
                .mapToDouble(k -> 2 * Math.PI * k / workers)
                .mapToObj(angle -> new Complex(1 - StrictMath.cos(angle), -StrictMath.sin(angle)))
                .toArray(Complex[]::new);
    }

    private static Weights weights(int[] indices, IntFunction<Complex> value) {
        Complex[] values = Arrays.stream(indices).mapToObj(value).toArray(Complex[]::new);
        return Weights.of(
                indices,
                Arrays.stream(values).mapToDouble(Complex::getReal).toArray(),
                Arrays.stream(values).mapToDouble(Complex::getImaginary).toArray());
    }
}
