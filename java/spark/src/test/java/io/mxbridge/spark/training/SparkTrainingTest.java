package io.mxbridge.spark.training;

import static io.mxbridge.spark.Networks.classifier;
import static io.mxbridge.spark.Networks.settings;
import static io.mxbridge.spark.Networks.weights;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.mxbridge.coding.GradientCode;
import io.mxbridge.coding.GradientCodes;
import io.mxbridge.coding.runner.Delays;
import io.mxbridge.optim.MxLazyAdam;
import io.mxbridge.spark.LocalCluster;
import io.mxbridge.spark.Networks;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.nd4j.linalg.dataset.DataSet;

/** A network on executor processes, against training in this one. */
@Timeout(300)
class SparkTrainingTest {
    private static final DataSet DATA = Networks.data(4 * Plans.BATCH + 5);
    private static final GradientCode FRACTIONAL = GradientCodes.fractional(8, 3);

    /** Each survives any three stragglers. */
    static Stream<Named<GradientCode>> exactCodes() {
        return Stream.of(
                Named.of("fractional", FRACTIONAL),
                Named.of("cyclic", GradientCodes.cyclic(8, 3, 0)),
                Named.of("Reed-Solomon", GradientCodes.reedSolomon(8, 3)),
                Named.of(
                        "hierarchical",
                        GradientCodes.hierarchical(GradientCodes.fractional(2, 1), GradientCodes.cyclic(4, 1, 0))));
    }

    private static List<StepReport> onSpark(MultiLayerNetwork network, TrainingPlan.Builder plan) {
        return SparkTraining.start(network, LocalCluster.context().parallelize(DATA.batchBy(10), 3), plan.build())
                .finish();
    }

    private static MultiLayerNetwork withDropout() {
        return classifier(settings(new MxLazyAdam(0.01)).dropOut(0.7));
    }

    private static double[] onThreads(TrainingPlan.Builder plan) {
        MultiLayerNetwork network = withDropout();
        ThreadTraining.start(network, List.of(DATA), plan.build()).finish();
        return weights(network);
    }

    @ParameterizedTest
    @MethodSource("exactCodes")
    void anExactCodeMatchesFitWithStalledWorkers(GradientCode code) {
        MultiLayerNetwork expected = classifier(settings(Networks.ftrl()));
        List<Double> scores = NetworkTrainingTest.fit(expected, DATA.batchBy(Plans.BATCH));
        MultiLayerNetwork network = classifier(settings(Networks.ftrl()));
        Delays stalls = Plans.stalling(8, 3, 1);

        List<StepReport> reports = onSpark(network, Plans.inOrder(code, stalls));

        assertThat(weights(network)).containsExactly(weights(expected), within(1e-5));
        assertThat(reports).hasSameSizeAs(scores).allSatisfy(report -> {
            assertThat(report.loss()).isCloseTo(scores.get((int) report.step()), within(1e-5));
            assertThat(report.residual()).isLessThan(1e-9);
            assertThat(report.responders()).allMatch(worker -> stalls.seconds(report.step(), worker, 0) == 0);
            assertThat(report.waited()).isPositive();
        });
    }

    @ParameterizedTest
    @MethodSource("exactCodes")
    void anExactCodeMatchesOneProcessWithDropoutAndShuffling(GradientCode code) {
        MultiLayerNetwork network = withDropout();

        onSpark(network, Plans.inOrder(code, Plans.stalling(8, 3, 2)).shuffle(true));

        double[] expected =
                onThreads(Plans.inOrder(GradientCodes.waitAll(8), Delays.none()).shuffle(true));
        assertThat(weights(network)).containsExactly(expected, within(1e-5));
    }

    @Test
    void fractionalRepetitionGivesTheSameBitsWhoeverStraggles() {
        double[] expected = onThreads(Plans.inOrder(FRACTIONAL, Delays.none()));
        for (Delays stalls : List.of(Delays.of(Delays.DEAD, 0, 1, 2, 4, 5, 6), Plans.stalling(8, 3, 3))) {
            MultiLayerNetwork network = withDropout();
            onSpark(network, Plans.inOrder(FRACTIONAL, stalls));
            assertThat(weights(network)).containsExactly(expected);
        }
    }

    @Test
    void aTaskThatThrowsLosesNoStep() {
        GradientCode code = GradientCodes.waitAll(8);
        MultiLayerNetwork network = withDropout();

        List<StepReport> reports = onSpark(network, Plans.inOrder(code, (round, worker, attempt) -> {
            if (round == worker && attempt == 0) {
                throw new ArithmeticException("a fault");
            }
            return 0;
        }));

        assertThat(reports).extracting(StepReport::relaunches).containsExactly(1, 1, 1, 1, 1, 1, 1, 1, 0, 0);
        assertThat(weights(network)).containsExactly(onThreads(Plans.inOrder(code, Delays.none())));
    }

    @Test
    void aKilledExecutorLosesNoStepAndItsDataComesBack(@TempDir Path folder) throws IOException {
        String witness = folder.resolve("killed").toString();
        // The executor of the even workers dies in round 3. The odd ones carry on alone, and stall from round 8 on.
        Delays faults = (round, worker, attempt) -> {
            while (round == 3 && worker <= 1 && !Files.exists(Path.of(witness))) {
                if (worker == 0) {
                    haltAndLeaveWitness(Path.of(witness));
                }
                Thread.onSpinWait();
            }
            return round >= 8 && worker % 2 == 1 ? Delays.DEAD : 0;
        };
        GradientCode code = GradientCodes.fractional(8, 1);
        MultiLayerNetwork network = withDropout();

        List<StepReport> reports = onSpark(network, Plans.inOrder(code, faults));

        assertThat(Files.readString(Path.of(witness)))
                .isNotEqualTo(Long.toString(ProcessHandle.current().pid()));
        assertThat(reports)
                .extracting(StepReport::step)
                .containsExactlyElementsOf(LongStream.range(0, 10).boxed().toList());
        assertThat(reports.get(9).responders()).containsExactly(0, 2, 4, 6);
        assertThat(network.getIterationCount()).isEqualTo(10);
        assertThat(weights(network)).containsExactly(onThreads(Plans.inOrder(code, Delays.none())));
    }

    private static void haltAndLeaveWitness(Path witness) {
        try {
            Files.writeString(witness, Long.toString(ProcessHandle.current().pid()));
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        Runtime.getRuntime().halt(137);
    }
}
