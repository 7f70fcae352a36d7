package io.mxbridge.coding.planner.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.mxbridge.coding.GradientCode;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Random;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReplayTest {
    private static final int TASKS = 100;
    private static final CodeRecipe.Shape WAIT_ALL =
            CodeRecipe.flat(CodeRecipe.Scheme.WAIT_ALL, TASKS, 0, null, TASKS).shape();
    private static final Replay PARETO = paretoTasks();

    private static Replay paretoTasks() {
        Random random = new Random(1);
        double[][] delays = new double[20_000][];
        Arrays.setAll(
                delays,
                round -> random.doubles(TASKS).map(u -> 1 / Math.sqrt(1 - u)).toArray());
        double[] speeds = new double[TASKS];
        Arrays.fill(speeds, 1);
        return new Replay(delays, new double[][] {speeds}, 0);
    }

    private static double survival(double time) {
        return time <= 1 ? 1 : 1 / (time * time);
    }

    /** From 0 to infinity, by the midpoint rule in the logarithm of 1 + t. */
    private static double integral(DoubleUnaryOperator f) {
        double width = 1e-4;
        return IntStream.range(0, 200_000)
                .mapToDouble(i -> Math.exp((i + 0.5) * width))
                .map(x -> f.applyAsDouble(x - 1) * x * width)
                .sum();
    }

    /** The last column is the cost if losing copies ran until the round ended, which stopping them must undercut. */
    @ParameterizedTest
    @CsvSource({
        "Infinity, false, 17.747, 200",
        "4.2, true, 8.422, 187.5",
        "4.2, false, 6.544, 194.2",
        "3.059, false, 5.725, 200",
        "0, false, 3.879, 344.6"
    })
    void aRelaunchHasTheTimeAndCostOfItsSurvivalFunction(double after, boolean cancels, double seconds, double dearer) {
        DoubleUnaryOperator unfinished = t -> survival(cancels ? Math.min(t, after) : t) * survival(t - after);
        DoubleUnaryOperator othersUnfinished = t -> 1 - Math.pow(1 - unfinished.applyAsDouble(t), TASKS - 1);
        DoubleUnaryOperator copies = t -> t > after && !cancels ? 2 : 1;
        DoubleUnaryOperator losers = t -> t > after && !cancels
                ? survival(t) + survival(after) * survival(t - after) - 2 * unfinished.applyAsDouble(t)
                : 0;
        double cost = TASKS * integral(t -> copies.applyAsDouble(t) * unfinished.applyAsDouble(t));
        double ofLosers = TASKS * integral(t -> losers.applyAsDouble(t) * othersUnfinished.applyAsDouble(t));
        assertThat(integral(t -> 1 - Math.pow(1 - unfinished.applyAsDouble(t), TASKS)))
                .isCloseTo(seconds, withinPercentage(0.1));
        assertThat(cost + ofLosers).isCloseTo(dearer, withinPercentage(0.1));

        Replay.Outcome played = PARETO.play(WAIT_ALL, new Relaunch(after, cancels));
        assertThat(played.seconds()).isCloseTo(seconds, withinPercentage(3));
        assertThat(played.cost()).isCloseTo(cost, withinPercentage(0.5));
    }

    @Test
    void everyRecipeEndsAStepWhenItsCodeFirstSuffices() {
        Random random = new Random(0);
        double[] speeds = {1, 3, 0.01, 2, 1, 1, 8, 2, 1, 0.5, 1, 2};
        int[][] layouts = {
            {0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2},
            {0, 0, 1, 2, 2, 2, 2, 2, 3, 3, 3, 0},
            {0, 1, 1, 0, 0, 0, 2, 2, 2, 1, 2, 2}
        };
        for (int[] edges : layouts) {
            for (CodeRecipe recipe : Recipes.all(speeds, edges)) {
                GradientCode code = recipe.build();
                CodeRecipe.Shape shape = recipe.shape();
                assertThat(shape.shares())
                        .containsExactly(IntStream.range(0, 12)
                                .mapToDouble(worker -> (double) code.row(worker).size() / code.parts())
                                .toArray());
                for (int round = 0; round < 10; round++) {
                    double[] arrivals = random.doubles(12).toArray();
                    double end = shape.quorum().end(arrivals);
                    assertThat(code.suffices(arrivedBy(arrivals, end)))
                            .as("%s", recipe)
                            .isTrue();
                    assertThat(code.suffices(arrivedBy(arrivals, Math.nextDown(end))))
                            .as("%s", recipe)
                            .isFalse();
                }
            }
        }
    }

    private static BitSet arrivedBy(double[] arrivals, double time) {
        BitSet arrived = new BitSet();
        IntStream.range(0, arrivals.length)
                .filter(worker -> arrivals[worker] <= time)
                .forEach(arrived::set);
        return arrived;
    }
}
