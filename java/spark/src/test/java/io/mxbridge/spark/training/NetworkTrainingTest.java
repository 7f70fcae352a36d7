package io.mxbridge.spark.training;

import static io.mxbridge.spark.Networks.classifier;
import static io.mxbridge.spark.Networks.settings;
import static io.mxbridge.spark.Networks.weights;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;

import io.mxbridge.coding.GradientCode;
import io.mxbridge.coding.GradientCodes;
import io.mxbridge.coding.Weights;
import io.mxbridge.coding.runner.Delays;
import io.mxbridge.dl4j.MxUpdaters;
import io.mxbridge.optim.MxAdagrad;
import io.mxbridge.optim.MxLazyAdam;
import io.mxbridge.optim.MxOptimizer;
import io.mxbridge.optim.MxSgd;
import io.mxbridge.spark.Networks;
import io.mxbridge.table.DivergenceException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.deeplearning4j.nn.api.OptimizationAlgorithm;
import org.deeplearning4j.nn.conf.BackpropType;
import org.deeplearning4j.nn.conf.GradientNormalization;
import org.deeplearning4j.nn.conf.constraint.MaxNormConstraint;
import org.deeplearning4j.nn.conf.dropout.GaussianNoise;
import org.deeplearning4j.nn.conf.layers.BatchNormalization;
import org.deeplearning4j.nn.conf.layers.CenterLossOutputLayer;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.EmbeddingLayer;
import org.deeplearning4j.nn.conf.layers.LSTM;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.conf.layers.RnnOutputLayer;
import org.deeplearning4j.nn.conf.layers.misc.FrozenLayer;
import org.deeplearning4j.nn.conf.weightnoise.DropConnect;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.optimize.listeners.CollectScoresListener;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.MultiDataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.lossfunctions.impl.LossFMeasure;
import org.nd4j.linalg.schedule.ExponentialSchedule;
import org.nd4j.linalg.schedule.ScheduleType;

/** Coded training on threads, against DL4J's own {@code fit}. */
@Timeout(120)
class NetworkTrainingTest {
    // Three batches, the last with fewer examples than there are parts.
    static final DataSet DATA = Networks.data(2 * Plans.BATCH + 3);
    private static final GradientCode CYCLIC = GradientCodes.cyclic(4, 1, 0);

    /** Plain training, which returns each step's score. */
    static List<Double> fit(MultiLayerNetwork network, List<DataSet> batches) {
        List<Double> scores = new ArrayList<>();
        for (int epoch = 0; epoch < Plans.EPOCHS; epoch++) {
            for (DataSet batch : batches) {
                network.fit(batch.copy());
                scores.add(network.score());
            }
            network.incrementEpochCount();
        }
        return scores;
    }

    static TrainingPlan.Builder stalled() {
        return Plans.inOrder(CYCLIC, Plans.stalling(4, 1, 0));
    }

    private static void assertMatchesFit(Supplier<MultiLayerNetwork> make, List<DataSet> batches, double tolerance) {
        MultiLayerNetwork expected = make.get();
        List<Double> scores = fit(expected, batches);
        MultiLayerNetwork network = make.get();
        CollectScoresListener listener = new CollectScoresListener(1);
        network.setListeners(listener);

        ThreadTraining.start(network, batches, stalled().build()).finish();

        assertThat(weights(network)).containsExactly(weights(expected), within(tolerance));
        assertThat(listener.getListScore().toDoubleArray())
                .containsExactly(scores.stream().mapToDouble(score -> score).toArray(), within(tolerance));
        assertThat(network.getIterationCount()).isEqualTo(expected.getIterationCount());
        assertThat(network.getEpochCount()).isEqualTo(Plans.EPOCHS);
    }

    @ParameterizedTest
    @MethodSource("io.mxbridge.spark.Networks#optimizers")
    void everyOptimizerTakesTheStepsOfFit(MxOptimizer optimizer) {
        assertMatchesFit(() -> classifier(settings(optimizer)), DATA.batchBy(Plans.BATCH), 1e-5);
    }

    @Test
    void clippingPenaltiesConstraintsAndSchedulesApplyAsInFitInFloat64() {
        assertMatchesFit(
                () -> classifier(settings(new MxAdagrad(new ExponentialSchedule(ScheduleType.EPOCH, 0.3, 0.5)))
                        .dataType(DataType.DOUBLE)
                        .l2(0.01)
                        .gradientNormalization(GradientNormalization.ClipL2PerParamType)
                        .gradientNormalizationThreshold(0.1)
                        .constrainWeights(new MaxNormConstraint(0.8, 1))),
                DATA.batchBy(Plans.BATCH),
                1e-10);
    }

    @Test
    void frozenLayersStayAsTheyAre() {
        assertMatchesFit(
                () -> Networks.stack(
                        settings(new MxLazyAdam(0.01)),
                        new FrozenLayer(
                                new BatchNormalization.Builder().nIn(5).nOut(5).build()),
                        Networks.output(5)),
                DATA.batchBy(Plans.BATCH),
                1e-5);
    }

    @Test
    void embeddingRowsOutsideTheBatchAreLeftAlone() {
        INDArray ids = Nd4j.createFromArray(
                IntStream.range(0, DATA.numExamples()).map(row -> row / 2).toArray());
        assertMatchesFit(
                () -> Networks.stack(
                        settings(Networks.ftrl()),
                        new EmbeddingLayer.Builder().nIn(40).nOut(3).build(),
                        Networks.output(3)),
                new DataSet(ids.reshape(-1, 1), DATA.getLabels()).batchBy(Plans.BATCH),
                1e-5);
    }

    @Test
    void sequencesOfDifferentLengthsAreMasked() {
        Supplier<MultiLayerNetwork> make = () -> Networks.stack(
                settings(new MxSgd(0.1)),
                new LSTM.Builder().nIn(2).nOut(3).build(),
                new RnnOutputLayer.Builder()
                        .nIn(3)
                        .nOut(2)
                        .activation(Activation.SOFTMAX)
                        .build());
        Nd4j.getRandom().setSeed(0);
        List<DataSet> sequences = IntStream.range(0, Plans.BATCH)
                .mapToObj(row -> new DataSet(
                        Nd4j.rand(DataType.FLOAT, 1, 2, 2 + row % 3),
                        Nd4j.ones(DataType.FLOAT, 1, 2, 2 + row % 3).div(2)))
                .toList();
        MultiLayerNetwork expected = make.get();
        fit(expected, List.of(DataSet.merge(sequences)));

        MultiLayerNetwork network = make.get();
        ThreadTraining.start(network, sequences, stalled().build()).finish();

        assertThat(weights(network)).containsExactly(weights(expected), within(1e-5));
    }

    @Test
    void aGraphWithTwoInputsTakesTheStepsOfFit() {
        ComputationGraph graph = new ComputationGraph(MxUpdaters.install(settings(Networks.ftrl())
                .gradientNormalization(GradientNormalization.ClipL2PerLayer)
                .gradientNormalizationThreshold(0.2)
                .graphBuilder()
                .addInputs("left", "right")
                .addLayer(
                        "hidden_layer", new DenseLayer.Builder().nIn(10).nOut(4).build(), "left", "right")
                .addLayer("out", Networks.output(4), "hidden_layer")
                .setOutputs("out")
                .build()));
        graph.init();
        ComputationGraph expected = graph.clone();
        List<MultiDataSet> batches = DATA.batchBy(Plans.BATCH).stream()
                .map(set -> new MultiDataSet(
                        new INDArray[] {set.getFeatures(), set.getFeatures().mul(set.getFeatures())},
                        new INDArray[] {set.getLabels()}))
                .toList();
        IntStream.range(0, Plans.EPOCHS).forEach(epoch -> batches.forEach(expected::fit));

        ThreadTraining.start(graph, batches, stalled().build()).finish();

        assertThat(weights(graph)).containsExactly(weights(expected), within(1e-5));
    }

    @Test
    void everyCopyOfAPartDrawsTheSameNoise() {
        Supplier<MultiLayerNetwork> make = () -> classifier(
                settings(new MxSgd(0.1)).dropOut(new GaussianNoise(0.5)).weightNoise(new DropConnect(0.7)));
        double[] uncoded = trained(make.get(), Plans.inOrder(GradientCodes.waitAll(4), Delays.none()));

        assertThat(trained(make.get(), stalled())).containsExactly(uncoded, within(1e-6));
        assertThat(trained(make.get(), stalled().seed(1))[0]).isNotCloseTo(uncoded[0], within(1e-5));
    }

    @Test
    void dropSlowestReportsTheDataThatItLost() {
        TrainingPlan plan = Plans.inOrder(GradientCodes.dropSlowest(4, 1), Delays.of(Delays.DEAD, 2))
                .build();
        try (Training<MultiLayerNetwork> training =
                ThreadTraining.start(classifier(settings(new MxSgd(0.1))), List.of(DATA), plan)) {
            StepReport report = training.step();
            assertThat(report.responders()).containsExactly(0, 1, 3);
            assertThat(report.residual()).isCloseTo(Math.sqrt(1 + 3 / 9.0), within(1e-12));
        }
    }

    @Test
    void aCodeOfOnesOwnMustGiveEachPartToAWorker() {
        assertRefused(new OneWorker(2, 0), "no worker holds part 1");
        assertRefused(new OneWorker(2, 0, 1, 2), "distinct parts in [0, 1], but worker 0 has [0, 1, 2]");
        assertRefused(new OneWorker(2, 0, 1, 1), "distinct parts in [0, 1], but worker 0 has [0, 1, 1]");

        MultiLayerNetwork expected = classifier(settings(new MxSgd(0.1)));
        fit(expected, DATA.batchBy(Plans.BATCH));
        assertThat(trained(classifier(settings(new MxSgd(0.1))), Plans.inOrder(new OneWorker(2, 1, 0), Delays.none())))
                .containsExactly(weights(expected), within(1e-5));
    }

    @Test
    void aGradientThatIsNotFiniteIsNotApplied() {
        MultiLayerNetwork network = classifier(settings(new MxSgd(0.1)));
        double[] before = weights(network);
        DataSet poisoned = DATA.copy();
        poisoned.getFeatures().putScalar(0, Double.NaN);

        assertThatExceptionOfType(DivergenceException.class)
                .isThrownBy(() -> ThreadTraining.start(
                                network, List.of(poisoned), stalled().build())
                        .finish())
                .withMessageContaining("not finite");
        assertThat(weights(network)).containsExactly(before);
    }

    @Test
    @SuppressWarnings("deprecation") // the line searches
    void whatIsNotASumOverExamplesIsRefused() {
        MultiLayerNetwork truncated = classifier(settings(new MxSgd(0.1)));
        truncated.getLayerWiseConfigurations().setBackpropType(BackpropType.TruncatedBPTT);

        assertRefused(truncated, "truncated backpropagation");
        assertRefused(
                Networks.stack(
                        settings(new MxSgd(0.1)),
                        new BatchNormalization.Builder()
                                .name("norm")
                                .nIn(5)
                                .nOut(5)
                                .build(),
                        Networks.output(5)),
                "the BatchNormalization 'norm' cannot be coded");
        assertRefused(
                Networks.stack(
                        settings(new MxSgd(0.1)),
                        new CenterLossOutputLayer.Builder()
                                .nIn(5)
                                .nOut(2)
                                .activation(Activation.SOFTMAX)
                                .build()),
                "CenterLossOutputLayer");
        assertRefused(
                Networks.stack(
                        settings(new MxSgd(0.1)),
                        new OutputLayer.Builder(new LossFMeasure())
                                .nIn(5)
                                .nOut(2)
                                .activation(Activation.SOFTMAX)
                                .build()),
                "F-measure");
        assertRefused(
                classifier(settings(new MxSgd(0.1)).optimizationAlgo(OptimizationAlgorithm.LBFGS)), "line search");
    }

    @Test
    void dataWithoutExamplesOrLabelsIsRefused() {
        MultiLayerNetwork network = classifier(settings(new MxSgd(0.1)));
        assertThatIllegalArgumentException()
                .isThrownBy(
                        () -> ThreadTraining.start(network, List.of(), stalled().build()))
                .withMessage("the data has no examples");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ThreadTraining.start(
                        network,
                        List.of(new DataSet(DATA.getFeatures(), null)),
                        stalled().build()))
                .withMessageContaining("features and labels");
    }

    private record OneWorker(int parts, int... held) implements GradientCode {
        @Override
        public int workers() {
            return 1;
        }

        @Override
        public Weights row(int worker) {
            return Weights.uniform(held, 1);
        }

        @Override
        public Optional<Weights> decode(BitSet arrived) {
            return arrived.isEmpty() ? Optional.empty() : Optional.of(Weights.uniform(new int[] {0}, 1));
        }
    }

    private static void assertRefused(GradientCode code, String message) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> trained(classifier(settings(new MxSgd(0.1))), Plans.inOrder(code, Delays.none())))
                .withMessageContaining(message);
    }

    static double[] trained(MultiLayerNetwork network, TrainingPlan.Builder plan) {
        ThreadTraining.start(network, List.of(DATA), plan.build()).finish();
        return weights(network);
    }

    private static void assertRefused(MultiLayerNetwork network, String message) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> trained(network, stalled()))
                .withMessageContaining(message);
    }
}
