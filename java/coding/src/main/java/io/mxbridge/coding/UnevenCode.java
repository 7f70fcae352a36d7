package io.mxbridge.coding;

import java.util.Arrays;
import java.util.Comparator;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.math3.linear.ArrayRealVector;
import org.apache.commons.math3.linear.MatrixUtils;
import org.apache.commons.math3.linear.QRDecomposition;
import org.apache.commons.math3.linear.RealMatrix;

/**
 * A cyclic code with any loads. They lie end to end around the circle of parts, s + 1 times, so a part has s + 1 holders.
 *
 * <p>Its weights make {@code C·B} all ones, for a random C of s + 1 rows. Some combination of those rows is zero at any s
 * workers, so the others decode. A worker with no parts is never waited for.
 */
final class UnevenCode extends MatrixCode {
    private static final long serialVersionUID = 1L;

    private static final int DRAWS = 6;

    private final int quorum;

    private UnevenCode(Weights[] rows, int parts, int stragglers) {
        super(rows.length, parts, worker -> rows[worker]);
        long loaded = Arrays.stream(rows).filter(row -> row.size() > 0).count();
        quorum = (int) Math.max(loaded - stragglers, 1);
    }

    /** A few holders' columns of C can be nearly dependent, and weigh a part hugely. So this takes the best of some draws. */
    static UnevenCode draw(int[] loads, int parts, int stragglers, Random random) {
        while (true) {
            Weights[] rows = Stream.generate(() -> rows(loads, parts, randomC(stragglers, loads.length, random)))
                    .limit(DRAWS)
                    .min(Comparator.comparingDouble(UnevenCode::largestWeight))
                    .orElseThrow();
            UnevenCode code = new UnevenCode(rows, parts, stragglers);
            if (parts == 0 || code.decodesFromAll()) {
                return code;
            }
        }
    }

    @Override
    Optional<Weights> decode(int[] arrived) {
        int[] loaded =
                Arrays.stream(arrived).filter(worker -> row(worker).size() > 0).toArray();
        return loaded.length < quorum
                ? Optional.empty()
                : Optional.of(leastSquares(loaded)).filter(this::isAccurate);
    }

    private static RealMatrix randomC(int stragglers, int workers, Random random) {
        double[][] c = new double[stragglers + 1][workers];
        Arrays.fill(c[0], 1); // with no stragglers, workers then send plain sums
        for (int row = 1; row <= stragglers; row++) {
            Arrays.setAll(c[row], worker -> random.nextGaussian());
        }
        return MatrixUtils.createRealMatrix(c);
    }

    private static double largestWeight(Weights[] rows) {
        return Arrays.stream(rows)
                .flatMapToDouble(row -> IntStream.range(0, row.size()).mapToDouble(row::magnitude))
                .max()
                .orElse(0);
    }

    private static Weights[] rows(int[] loads, int parts, RealMatrix c) {
        // Place p of the laid-out loads is a copy of part p % parts.
        int[] holderAt = IntStream.range(0, loads.length)
                .flatMap(worker -> IntStream.range(0, loads[worker]).map(copy -> worker))
                .toArray();
        int[] laps = IntStream.range(0, c.getRowDimension()).toArray();
        double[] weightAt = new double[holderAt.length];
        int[] solvedFor = {};
        double[] weights = {};
        for (int part = 0; part < parts; part++) {
            int first = part;
            int[] holders = Arrays.stream(laps)
                    .map(lap -> holderAt[lap * parts + first])
                    .toArray();
            if (!Arrays.equals(holders, solvedFor)) { // neighbouring parts mostly have the same
                solvedFor = holders;
                weights = new QRDecomposition(c.getSubMatrix(laps, holders))
                        .getSolver()
                        .solve(new ArrayRealVector(laps.length, 1.0))
                        .toArray();
            }
            for (int lap : laps) {
                weightAt[lap * parts + part] = weights[lap];
            }
        }
        Weights[] rows = new Weights[loads.length];
        for (int worker = 0, from = 0; worker < loads.length; from += loads[worker++]) {
            int to = from + loads[worker];
            rows[worker] = Weights.of(
                    IntStream.range(from, to).map(place -> place % parts).toArray(),
                    Arrays.copyOfRange(weightAt, from, to));
        }
        return rows;
    }
}
