package io.mxbridge.coding;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** Random ways to hand parts to workers. None leaves a part out, since that part would never be trained on. */
final class RandomAssignments {
    // A draw that succeeds this often is repeated until it does.
    private static final double LEAST_CHANCE = 1e-3;

    private RandomAssignments() {}

    /** Rows that hold each part with probability {@code copies / workers}. An empty row or column gets one entry. */
    static List<Weights> bernoulli(int workers, int copies, Random random) {
        BitSet[] rows = new BitSet[workers];
        BitSet held = new BitSet();
        for (int worker = 0; worker < workers; worker++) {
            rows[worker] = new BitSet();
            for (int part = 0; part < workers; part++) {
                rows[worker].set(part, random.nextInt(workers) < copies);
            }
            if (rows[worker].isEmpty()) {
                rows[worker].set(random.nextInt(workers));
            }
            held.or(rows[worker]);
        }
        held.flip(0, workers);
        held.stream().forEach(orphan -> rows[random.nextInt(workers)].set(orphan));
        return Arrays.stream(rows)
                .map(row -> Weights.uniform(row.stream().toArray(), 1))
                .toList();
    }

    /** For each part, its {@code copies[part]} holders: random among the workers that hold the least so far. */
    static BitSet[] balanced(int workers, int[] copies, Random random) {
        List<Integer> order =
                new ArrayList<>(IntStream.range(0, workers).boxed().toList());
        int[] load = new int[workers];
        BitSet[] holders = new BitSet[copies.length];
        for (int part = 0; part < copies.length; part++) {
            Collections.shuffle(order, random);
            order.sort(Comparator.comparingInt(worker -> load[worker]));
            holders[part] = new BitSet();
            for (int worker : order.subList(0, copies[part])) {
                holders[part].set(worker);
                load[worker]++;
            }
        }
        return holders;
    }

    /** One batch for each worker, drawn again until every batch has a worker. */
    static int[] coupons(int workers, int batches, Random random) {
        while (true) {
            int[] drawn = new int[workers];
            Arrays.setAll(drawn, worker -> random.nextInt(batches));
            if (Arrays.stream(drawn).distinct().count() == batches) {
                return drawn;
            }
        }
    }

    /** The most batches that {@link #coupons} can cover in reasonable time. */
    static int mostCoupons(int workers) {
        int batches = 1;
        while (batches < workers && chanceToCover(workers, batches + 1) >= LEAST_CHANCE) {
            batches++;
        }
        return batches;
    }

    private static double chanceToCover(int draws, int batches) {
        double[] covered = new double[batches + 1]; // the distribution of the number of distinct batches so far
        covered[0] = 1;
        for (int draw = 0; draw < draws; draw++) {
            for (int k = batches; k >= 1; k--) {
                covered[k] = (covered[k] * k + covered[k - 1] * (batches - k + 1)) / batches;
            }
            covered[0] = 0;
        }
        return covered[batches];
    }
}
