package io.mxbridge.coding.gossip;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.mxbridge.coding.runner.Delays;
import io.mxbridge.coding.runner.RoundPolicy;
import io.mxbridge.coding.runner.Workers;
import io.mxbridge.table.DivergenceException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(120)
class GossipTest {
    /** A ring of 8 with {@code fₖ = ½(x − k)²}, whose weights allow for a quarter of the workers missing. */
    private static double[] onARing(int copies, Delays delays, int k) {
        List<int[]> parts = IntStream.range(0, 8)
                .mapToObj(worker -> IntStream.range(worker, worker + copies)
                        .map(part -> part % 8)
                        .toArray())
                .toList();
        try (Workers<int[]> workers =
                Workers.onThreads(parts, RoundPolicy.defaults().withDelays(delays))) {
            Gossip<int[]> gossip = new Gossip<>(workers, GossipGraph.ring(8), new double[1]);
            for (int step = 0; step < 2000; step++) {
                gossip.step(k, 0.1, (worker, x) -> new double[] {
                    IntStream.of(worker.data()).mapToDouble(part -> x[0] - part).sum() / (copies * 0.75)
                });
            }
            return Arrays.stream(gossip.models()).mapToDouble(x -> x[0]).toArray();
        }
    }

    @ParameterizedTest
    @CsvSource({"1, 0.30107", "2, 0.27263", "4, 0.13696"})
    void moreCopiesBringTheModelsNearerTogether(int copies, double spread) {
        Delays inTurn = (round, worker, attempt) -> worker % 4 == round % 4 ? Delays.DEAD : 0;
        assertThat(Arrays.stream(onARing(copies, inTurn, 6))
                                .map(x -> (x - 3.5) * (x - 3.5))
                                .sum()
                        / 8)
                .isCloseTo(spread, within(1e-5));
    }

    @ParameterizedTest
    @CsvSource({"1, 4", "2, 3.87492", "4, 3.72451"})
    void aWorkerThatIsAlwaysMissingBiasesTheMean(int copies, double mean) {
        assertThat(Arrays.stream(onARing(copies, Delays.of(Delays.DEAD, 0), 7)).sum() / 8)
                .isCloseTo(mean, within(1e-5));
    }

    @Test
    void neighboursWeighEachOtherByTheLargerDegree() {
        GossipGraph star = GossipGraph.of(3, new int[][] {{0, 1}, {2, 0}, {1, 0}, {2, 2}});
        double[][] identity = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
        assertThat(star.mix(0, identity)).containsExactly(new double[] {1 / 3.0, 1 / 3.0, 1 / 3.0}, within(1e-15));
        assertThat(star.mix(2, identity)).containsExactly(new double[] {1 / 3.0, 0, 2 / 3.0}, within(1e-15));
    }

    @Test
    void aRefusedStepChangesNothing() {
        try (Workers<String> workers = Workers.onThreads(List.of("a", "b"), RoundPolicy.defaults())) {
            Gossip<String> gossip = new Gossip<>(workers, GossipGraph.ring(2), new double[] {3});
            assertThatThrownBy(() -> gossip.step(2, 1, (worker, x) -> new double[] {1.0 / (1 - worker.index())}))
                    .isInstanceOf(DivergenceException.class);
            assertThatIllegalArgumentException().isThrownBy(() -> gossip.step(2, 1, (worker, x) -> new double[2]));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> new Gossip<>(workers, GossipGraph.ring(3), new double[1]));
            assertThat(gossip.models()).isDeepEqualTo(new double[][] {{3}, {3}});
        }
    }
}
