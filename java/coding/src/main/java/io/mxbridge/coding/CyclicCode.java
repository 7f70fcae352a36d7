package io.mxbridge.coding;

import java.util.Arrays;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.commons.math3.linear.ArrayRealVector;
import org.apache.commons.math3.linear.MatrixUtils;
import org.apache.commons.math3.linear.QRDecomposition;
import org.apache.commons.math3.linear.RealMatrix;
import org.apache.commons.math3.linear.RealVector;

/**
 * Every row lies in the null space of a random s × n matrix H whose rows sum to zero. That space has n − s dimensions
 * and holds the ones vector, and any n − s rows span it.
 */
final class CyclicCode extends MatrixCode {
    private static final long serialVersionUID = 1L;

    private final int quorum;

    private CyclicCode(double[][] h, int workers) {
        super(workers, workers, worker -> nullVector(h, window(worker, workers, h.length)));
        this.quorum = workers - h.length;
    }

    /** Draws again in the rare case that H is too near to singular. */
    static CyclicCode draw(int workers, int stragglers, Random random) {
        while (true) {
            double[][] h = new double[stragglers][workers];
            for (double[] row : h) {
                Arrays.setAll(row, part -> random.nextGaussian());
                double mean = Arrays.stream(row).average().orElseThrow();
                Arrays.setAll(row, part -> row[part] - mean);
            }
            CyclicCode code = new CyclicCode(h, workers);
            if (code.decodesFromAll()) {
                return code;
            }
        }
    }

    @Override
    Optional<Weights> decode(int[] arrived) {
        return arrived.length < quorum
                ? Optional.empty()
                : Optional.of(leastSquares(arrived)).filter(this::isAccurate);
    }

    /** The b with {@code H[:, parts]·b = 0} and {@code b[0] = 1}. */
    private static Weights nullVector(double[][] h, int[] parts) {
        if (h.length == 0) {
            return Weights.uniform(parts, 1);
        }
        RealMatrix matrix = MatrixUtils.createRealMatrix(h);
        RealMatrix rest =
                matrix.getSubMatrix(IntStream.range(0, h.length).toArray(), Arrays.copyOfRange(parts, 1, parts.length));
        RealVector tail = new QRDecomposition(rest)
                .getSolver()
                .solve(matrix.getColumnVector(parts[0]).mapMultiply(-1));
        return Weights.of(parts, new ArrayRealVector(1, 1.0).append(tail).toArray());
    }
}
