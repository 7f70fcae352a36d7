package io.mxbridge.coding;

import java.util.BitSet;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.commons.math3.linear.Array2DRowRealMatrix;
import org.apache.commons.math3.linear.ArrayRealVector;
import org.apache.commons.math3.linear.DecompositionSolver;
import org.apache.commons.math3.linear.RealMatrix;
import org.apache.commons.math3.linear.RealVector;
import org.apache.commons.math3.linear.SingularValueDecomposition;

/** A code that stores its rows, and the arithmetic that several decoders share. */
abstract class MatrixCode implements GradientCode {
    private static final long serialVersionUID = 1L;

    // Rounding in float64 messages is amplified by max(|a|ᵀ|B|). Up to this, it stays near float32's own.
    private static final double MAX_AMPLIFICATION = 1e9;
    private static final double MAX_RESIDUAL = 1e-6;

    private final Weights[] rows;
    private final int parts;

    MatrixCode(int workers, int parts, IntFunction<Weights> row) {
        this.rows = IntStream.range(0, workers).mapToObj(row).toArray(Weights[]::new);
        this.parts = parts;
    }

    @Override
    public final int workers() {
        return rows.length;
    }

    @Override
    public final int parts() {
        return parts;
    }

    @Override
    public final Weights row(int worker) {
        return rows[worker];
    }

    @Override
    public final Optional<Weights> decode(BitSet arrived) {
        if (arrived.length() > workers()) {
            throw new IllegalArgumentException(
                    "arrived must name workers in [0, " + (workers() - 1) + "], got " + (arrived.length() - 1));
        }
        return decode(arrived.stream().toArray());
    }

    /** Decodes from workers in ascending order. */
    abstract Optional<Weights> decode(int[] arrived);

    /** The a that minimises {@code ‖aᵀB − 1ᵀ‖} over the real rows of these workers. */
    final Weights leastSquares(int[] arrived) {
        RealMatrix transposed = new Array2DRowRealMatrix(parts, arrived.length);
        for (int i = 0; i < arrived.length; i++) {
            Weights row = rows[arrived[i]];
            for (int j = 0; j < row.size(); j++) {
                transposed.setEntry(row.index(j), i, row.real(j));
            }
        }
        ArrayRealVector ones = new ArrayRealVector(parts, 1.0);
        DecompositionSolver solver = new SingularValueDecomposition(transposed).getSolver();
        RealVector rough = solver.solve(ones);
        // Solving once more for what is left gains a digit or two where the rows are nearly dependent.
        RealVector refined = rough.add(solver.solve(ones.subtract(transposed.operate(rough))));
        return Weights.of(arrived, refined.toArray());
    }

    /** Whether a decoding is exact in floating point too. If not, one more worker usually makes it so. */
    final boolean isAccurate(Weights decoding) {
        double[] amplification = new double[parts];
        for (int i = 0; i < decoding.size(); i++) {
            Weights row = rows[decoding.index(i)];
            for (int j = 0; j < row.size(); j++) {
                amplification[row.index(j)] += decoding.magnitude(i) * row.magnitude(j);
            }
        }
        return IntStream.range(0, parts).allMatch(part -> amplification[part] <= MAX_AMPLIFICATION)
                && GradientCode.residual(coverage(decoding)) <= MAX_RESIDUAL;
    }

    /** Whether a step can always end, which it can if it decodes once everybody has answered. */
    final boolean decodesFromAll() {
        return decode(IntStream.range(0, workers()).toArray()).isPresent();
    }

    /** Parts {@code worker, worker + 1, …, worker + stragglers}, wrapping round. */
    static int[] window(int worker, int workers, int stragglers) {
        return IntStream.rangeClosed(worker, worker + stragglers)
                .map(part -> part % workers)
                .toArray();
    }
}
