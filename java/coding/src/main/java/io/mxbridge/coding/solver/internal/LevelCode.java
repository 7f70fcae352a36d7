package io.mxbridge.coding.solver.internal;

import io.mxbridge.coding.internal.Vectors;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.commons.math3.linear.Array2DRowRealMatrix;
import org.apache.commons.math3.linear.ArrayRealVector;
import org.apache.commons.math3.linear.QRDecomposition;

/**
 * Spreads the rows of a matrix A over L workers, so that any ℓ of them give levels 1 to ℓ of {@code A·z}.
 *
 * <p>Level ℓ is cut into blocks of ℓ rows and a remainder. A block of b rows becomes L − ℓ + b random combinations, on as
 * many workers. Any ℓ workers lack at most L − ℓ of those, and so hold b.
 */
public final class LevelCode {
    private final int[] levels;
    private final int[] loads;
    private final List<Block> blocks = new ArrayList<>();

    private record Block(int from, int count, List<Combination> combinations) {}

    /** @param place among its worker's rows */
    private record Combination(int worker, int place, double[] weights) {}

    /** @param levels the rows of each level from the first on. There are at most as many levels as workers */
    public LevelCode(int[] levels, int workers, long seed) {
        this.levels = levels.clone();
        loads = new int[workers];
        Random random = new Random(seed);
        for (int level = 1; level <= levels.length; level++) {
            for (int from = rank(level - 1); from < rank(level); from += level) {
                int count = Math.min(level, rank(level) - from);
                List<Combination> combinations = new ArrayList<>();
                for (int worker : leastLoaded(workers - level + count)) {
                    double[] weights = new double[count];
                    Arrays.setAll(weights, row -> random.nextGaussian());
                    combinations.add(new Combination(worker, loads[worker]++, weights));
                }
                blocks.add(new Block(from, count, combinations));
            }
        }
    }

    /** How many rows the levels up to this one have. */
    public int rank(int level) {
        return Arrays.stream(levels, 0, level).sum();
    }

    /** Each worker's rows. */
    public List<double[][]> encode(double[][] rows) {
        List<double[][]> shares = Arrays.stream(loads)
                .mapToObj(load -> new double[load][rows[0].length])
                .toList();
        for (Block block : blocks) {
            for (Combination each : block.combinations) {
                for (int row = 0; row < block.count; row++) {
                    Vectors.addTo(shares.get(each.worker)[each.place], each.weights[row], rows[block.from + row]);
                }
            }
        }
        return shares;
    }

    /** The first {@code rank(level)} values of A·z, from what at least that many workers' rows give for z. */
    public double[] decode(Map<Integer, double[]> answers, int level) {
        double[] product = new double[rank(level)];
        blocks.stream().takeWhile(block -> block.from < product.length).forEach(block -> {
            List<Combination> heard = block.combinations.stream()
                    .filter(each -> answers.containsKey(each.worker))
                    .toList();
            double[][] weights = heard.stream().map(Combination::weights).toArray(double[][]::new);
            double[] values = heard.stream()
                    .mapToDouble(each -> answers.get(each.worker)[each.place])
                    .toArray();
            double[] solved = new QRDecomposition(new Array2DRowRealMatrix(weights, false))
                    .getSolver()
                    .solve(new ArrayRealVector(values, false))
                    .toArray();
            System.arraycopy(solved, 0, product, block.from, block.count);
        });
        return product;
    }

    private List<Integer> leastLoaded(int count) {
        return IntStream.range(0, loads.length)
                .boxed()
                .sorted(Comparator.comparingInt(worker -> loads[worker]))
                .limit(count)
                .toList();
    }
}
