package io.mxbridge.coding;

import io.mxbridge.internal.Internal;
import java.io.Serializable;
import java.util.BitSet;
import java.util.Optional;

/**
 * A matrix B of workers by parts of the data. Worker i sends {@code Σⱼ B[i,j]·gⱼ}, where gⱼ is the gradient of part j,
 * and the driver weights what arrives by a vector a. The result is the whole gradient exactly when {@code aᵀB = 1ᵀ}.
 *
 * <p>{@link GradientCodes} makes the known schemes. A code is immutable.
 */
public interface GradientCode extends Serializable {
    /** The number of rows of B. */
    int workers();

    /** The number of columns of B. */
    int parts();

    /** A worker's row of B, over the parts that it holds. */
    Weights row(int worker);

    /** The vector a, over some of the workers that have arrived, or nothing if the driver must wait for more. */
    Optional<Weights> decode(BitSet arrived);

    /** Whether a step stops waiting: for most codes, as soon as it can decode. */
    default boolean suffices(BitSet arrived) {
        return decode(arrived).isPresent();
    }

    /** How much each part counts in a decoded sum: the real part of {@code aᵀB}, which is all ones when it is exact. */
    @Internal
    default double[] coverage(Weights decoding) {
        double[] coverage = new double[parts()];
        for (int i = 0; i < decoding.size(); i++) {
            Weights row = row(decoding.index(i));
            for (int j = 0; j < row.size(); j++) {
                coverage[row.index(j)] += decoding.real(i) * row.real(j) - decoding.imaginary(i) * row.imaginary(j);
            }
        }
        return coverage;
    }

    /** The Euclidean distance of a {@linkplain #coverage coverage} from all ones. */
    @Internal
    static double residual(double[] coverage) {
        double squares = 0;
        for (double share : coverage) {
            squares += (share - 1) * (share - 1);
        }
        return Math.sqrt(squares);
    }
}
