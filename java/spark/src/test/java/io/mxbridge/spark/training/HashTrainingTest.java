package io.mxbridge.spark.training;

import static io.mxbridge.spark.Networks.settings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;

import io.mxbridge.coding.GradientCode;
import io.mxbridge.coding.GradientCodes;
import io.mxbridge.coding.runner.Delays;
import io.mxbridge.dl4j.BaseHashListLayer;
import io.mxbridge.dl4j.HashEmbeddingBagLayer;
import io.mxbridge.dl4j.HashEmbeddingLayer;
import io.mxbridge.dl4j.HashEmbeddingSequenceLayer;
import io.mxbridge.dl4j.MxNetworks;
import io.mxbridge.dl4j.MxUpdaters;
import io.mxbridge.optim.MxAdagrad;
import io.mxbridge.optim.MxLazyAdam;
import io.mxbridge.optim.MxLazyAdamW;
import io.mxbridge.optim.MxOptimizer;
import io.mxbridge.optim.MxRowwiseAdagrad;
import io.mxbridge.optim.MxSgd;
import io.mxbridge.spark.Networks;
import io.mxbridge.table.EmbeddingTable;
import io.mxbridge.table.Initializer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.conf.layers.LSTM;
import org.deeplearning4j.nn.conf.layers.misc.FrozenLayer;
import org.deeplearning4j.nn.conf.layers.recurrent.LastTimeStep;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.MultiDataSet;
import org.nd4j.linalg.factory.Nd4j;

/** Hash layers in coded training on threads, against DL4J's own {@code fit} in one process. */
@Timeout(120)
class HashTrainingTest {
    // The last has fewer examples than there are parts.
    private static final List<MultiDataSet> BATCHES =
            List.of(batch(0, Plans.BATCH, 4), batch(1, Plans.BATCH, 6), batch(2, 3, 2));

    static Stream<Arguments> cases() {
        return Stream.of(
                Arguments.of(GradientCodes.cyclic(4, 1, 0), new MxLazyAdamW(0.01), 1),
                Arguments.of(GradientCodes.fractional(4, 1), Networks.ftrl(), 3),
                Arguments.of(GradientCodes.reedSolomon(4, 1), new MxRowwiseAdagrad(0.1), 2));
    }

    @ParameterizedTest
    @MethodSource("cases")
    void aStalledWorkerLeavesTheStepsOfOneProcess(GradientCode code, MxOptimizer rows, int threshold) {
        ComputationGraph expected = graph(rows, threshold);
        List<Double> scores = new ArrayList<>();
        for (int epoch = 0; epoch < Plans.EPOCHS; epoch++) {
            for (MultiDataSet batch : BATCHES) {
                expected.fit(batch);
                scores.add(expected.score());
            }
        }
        ComputationGraph graph = graph(rows, threshold);
        List<StepReport> steps = ThreadTraining.start(
                        graph,
                        BATCHES,
                        Plans.inOrder(code, Plans.stalling(4, 1, 0)).build())
                .finish();

        assertThat(steps).allMatch(step -> step.responders().size() < 4);
        assertThat(graph.score()).isCloseTo(scores.get(scores.size() - 1), within(1e-5));
        assertThat(MxNetworks.tables(graph).get("items").stats().evicted()).isPositive();
        MxNetworks.tables(expected).forEach((name, table) -> {
            EmbeddingTable coded = MxNetworks.tables(graph).get(name);
            assertThat(coded.keys().data().asLong())
                    .isEqualTo(table.keys().data().asLong());
            assertThat(coded.step()).isEqualTo(table.step());
        });
        assertThat(state(graph)).containsExactly(state(expected), within(1e-5));
    }

    @Test
    void onlyTheBatchsRowsAreSentAndAFrozenTableStaysAsItIs() {
        MultiLayerNetwork network = Networks.stack(
                settings(new MxSgd(0.1)),
                new FrozenLayer(
                        new HashEmbeddingLayer.Builder().name("ids").nOut(3).build()),
                Networks.output(3));
        EmbeddingTable table = MxNetworks.tables(network).values().iterator().next();
        table.lookup(Nd4j.arange(1000).castTo(DataType.INT64), true);
        MultiLayerNetwork expected = MxNetworks.copy(network);
        DataSet data = new DataSet(
                Nd4j.createFromArray(7L, 7L, 8L, -5L).reshape(4, 1),
                Networks.data(4).getLabels());
        expected.fit(data);
        List<StepReport> steps = ThreadTraining.start(
                        network,
                        List.of(data),
                        NetworkTrainingTest.stalled().epochs(1).build())
                .finish();
        assertThat(steps).extracting(StepReport::rows).containsExactly(3);
        assertThat(state(network)).containsExactly(state(expected), within(1e-6));
        assertThat(table.step()).isZero();
    }

    @Test
    void aCodeThatDropsAPartLeavesThatPartsRowsAlone() {
        MultiLayerNetwork network = Networks.stack(
                settings(new MxLazyAdamW(0.1)),
                new HashEmbeddingLayer.Builder()
                        .nOut(3)
                        .initializer(Initializer.constant(1))
                        .build(),
                Networks.output(3));
        INDArray ids = Nd4j.createFromArray(10L, 11L, 12L, 13L);
        TrainingPlan plan = Plans.inOrder(GradientCodes.dropSlowest(4, 1), Delays.schedule(new double[][] {
                    {0, Delays.DEAD, 0, 0}
                }))
                .epochs(1)
                .build();
        ThreadTraining.start(
                        network,
                        List.of(new DataSet(ids.reshape(4, 1), Networks.data(4).getLabels())),
                        plan)
                .finish();
        INDArray moved = MxNetworks.tables(network)
                .get("layer0")
                .lookup(ids, false)
                .subi(1)
                .norm1(1);
        assertThat(IntStream.range(0, 4).filter(row -> moved.getDouble(row) > 0))
                .containsExactly(0, 2, 3);
    }

    @Test
    void aRunResumesFromItsCheckpointWithItsTablesToTheSameBits(@TempDir Path folder) {
        TrainingPlan.Builder plan = TrainingPlan.builder(GradientCodes.waitAll(2), Plans.BATCH)
                .shuffle(false)
                .epochs(2);
        ComputationGraph whole = graph(new MxLazyAdam(0.01), 2);
        ThreadTraining.start(whole, BATCHES, plan.build()).finish();

        plan.checkpoint(folder.resolve("run.zip"), 2);
        try (Training<?> first = ThreadTraining.start(graph(new MxLazyAdam(0.01), 2), BATCHES, plan.build())) {
            IntStream.range(0, 3).forEach(step -> first.step());
        }
        ComputationGraph resumed = graph(new MxLazyAdam(0.01), 2);
        assertThat(ThreadTraining.start(resumed, BATCHES, plan.build()).finish())
                .hasSize(4);
        assertThat(state(resumed)).isEqualTo(state(whole));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ThreadTraining.start(graph(new MxAdagrad(0.1), 2), BATCHES, plan.build()))
                .withMessageContaining("other layers or updaters");
    }

    /** A sequence and a bag share a bounded table, and two fields have a narrower one. */
    private static ComputationGraph graph(MxOptimizer rows, int threshold) {
        Initializer wide = Initializer.normal(0, 0.5);
        ComputationGraph graph = new ComputationGraph(MxUpdaters.install(settings(new MxLazyAdam(0.01))
                .l2(0.01)
                .graphBuilder()
                .addInputs("history", "tags", "user")
                .addLayer(
                        "bag",
                        items(new HashEmbeddingBagLayer.Builder(), rows, threshold)
                                .build(),
                        "tags")
                .addLayer(
                        "steps",
                        items(new HashEmbeddingSequenceLayer.Builder(), rows, threshold)
                                .build(),
                        "history")
                .addLayer(
                        "users",
                        new HashEmbeddingLayer.Builder()
                                .nIn(2)
                                .nOut(3)
                                .initializer(wide)
                                .paddingKeys(0)
                                .build(),
                        "user")
                .addLayer(
                        "last",
                        new LastTimeStep(new LSTM.Builder().nIn(4).nOut(3).build()),
                        "steps")
                .addLayer("out", Networks.output(13), "last", "bag", "users")
                .setOutputs("out")
                .build()));
        graph.init();
        return graph;
    }

    private static <B extends BaseHashListLayer.Builder<B>> B items(B layer, MxOptimizer rows, int threshold) {
        return layer.table("items")
                .nOut(4)
                .updater(rows)
                .initializer(Initializer.normal(0, 0.5))
                .accessThreshold(threshold)
                .maxRows(32);
    }

    private static MultiDataSet batch(int number, int size, int length) {
        Random random = new Random(number);
        INDArray[] ids = new INDArray[3];
        INDArray[] masks = new INDArray[3];
        for (int input = 0; input < 2; input++) {
            long[] drawn = random.longs((long) size * length, 0, 28)
                    .map(id -> Long.MAX_VALUE - id - 20L * number)
                    .toArray();
            ids[input] = Nd4j.createFromArray(drawn).reshape(size, length);
            float[][] mask = new float[size][length];
            Arrays.stream(mask).forEach(row -> Arrays.fill(row, 0, 1 + random.nextInt(length), 1));
            masks[input] = Nd4j.createFromArray(mask);
        }
        ids[2] = Nd4j.createFromArray(random.longs(2L * size, -3, 4).toArray()).reshape(size, 2);
        return new MultiDataSet(ids, new INDArray[] {Networks.data(size).getLabels()}, masks, null);
    }

    private static double[] state(Model network) {
        DoubleStream rows = MxNetworks.tables(network).values().stream()
                .flatMapToDouble(table ->
                        DoubleStream.of(table.lookup(table.keys(), false).data().asDouble()));
        return DoubleStream.concat(DoubleStream.of(Networks.weights(network)), rows)
                .toArray();
    }
}
