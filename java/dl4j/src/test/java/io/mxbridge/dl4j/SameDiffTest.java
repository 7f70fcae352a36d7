package io.mxbridge.dl4j;

import static io.mxbridge.dl4j.Nets.fit;
import static io.mxbridge.dl4j.Nets.gaussian;
import static io.mxbridge.dl4j.Nets.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.within;

import io.mxbridge.optim.MxFtrl;
import io.mxbridge.optim.MxGradientUpdater;
import io.mxbridge.optim.MxLazyAdam;
import io.mxbridge.optim.MxOptimizer;
import java.io.File;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.TrainingConfig;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.adapter.SingletonDataSetIterator;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.Adam;
import org.nd4j.linalg.learning.config.IUpdater;
import org.nd4j.linalg.schedule.ExponentialSchedule;
import org.nd4j.linalg.schedule.ISchedule;
import org.nd4j.linalg.schedule.ScheduleType;

class SameDiffTest {
    private static final List<String> VARIABLES = List.of("columnMajor", "transposed", "bias", "scale");

    @ParameterizedTest
    @MethodSource(Nets.OPTIMIZERS)
    void fitAppliesTheOptimizerToVariablesOfAnyLayout(MxOptimizer optimizer) {
        SameDiff fitted = MxUpdaters.install(model(optimizer));
        SameDiff byHand = model(optimizer);
        Map<String, MxGradientUpdater> updaters = new HashMap<>();
        for (int step = 0; step < 3; step++) {
            DataSet batch = Nets.batch(step);
            fitted.fit(batch);
            Map<String, INDArray> gradients =
                    byHand.calculateGradients(Map.of("x", batch.getFeatures(), "y", batch.getLabels()), VARIABLES);
            for (String name : VARIABLES) {
                INDArray weights = byHand.getArrForVarName(name);
                INDArray flat = Nd4j.createFromArray(values(weights));
                long size = optimizer.stateSize(flat.length());
                updaters.computeIfAbsent(
                                name,
                                key -> optimizer.instantiate(
                                        size == 0 ? null : Nd4j.create(DataType.DOUBLE, size), true))
                        .applyToWeights(flat, Nd4j.createFromArray(values(gradients.get(name))), step, 0);
                weights.assign(flat.reshape('c', weights.shape()));
            }
        }
        assertThat(parameters(fitted)).containsExactly(parameters(byHand), within(1e-12));
    }

    @Test
    void lazyAdamTracksAdamOnASchedule() {
        ISchedule schedule = new ExponentialSchedule(ScheduleType.ITERATION, 0.05, 0.9);
        assertThat(fit(model(new MxLazyAdam(schedule)), 0, 10))
                .containsExactly(fit(model(new Adam(schedule)), 0, 10), within(1e-9));
    }

    @ParameterizedTest
    @MethodSource(Nets.OPTIMIZERS)
    void aSavedGraphResumesWithItsStateAndBinding(MxOptimizer optimizer, @TempDir File folder) {
        SameDiff unbroken = MxUpdaters.install(model(optimizer));
        fit(unbroken, 0, 3);
        File file = new File(folder, "graph.fb");
        unbroken.save(file, true);
        assertThat(fit(SameDiff.load(file, true), 3, 6)).containsExactly(fit(unbroken, 3, 6), within(1e-12));
    }

    @Test
    void ftrlWithoutABindingNamesTheFixAndChangesNothing() {
        SameDiff graph = model(Nets.ftrl());
        double[] before = parameters(graph);
        assertThatIllegalStateException()
                .isThrownBy(() -> fit(graph, 0, 1))
                .withMessageContaining("MxUpdaters.install");
        assertThat(parameters(graph)).isEqualTo(before);
    }

    @Test
    void theManualsFtrlLearnsAndOneThatErasesTheWeightsIsWarnedOf() {
        List<String> warnings = new ArrayList<>();
        Logger log = Logger.getLogger(MxGradientUpdater.class.getName());
        log.setFilter(record -> !warnings.add(record.getMessage()));
        try {
            assertThat(errorOnAProduct(MxFtrl.builder()
                            .learningRate(0.1)
                            .initialAccumulatorValue(1e-6)
                            .build()))
                    .isLessThan(0.5);
            assertThat(warnings).isEmpty();
            errorOnAProduct(MxFtrl.builder().learningRate(0.1).name("erasing").build());
            assertThat(warnings).singleElement().asString().contains("erased", "1e-6");
        } finally {
            log.setFilter(null);
        }
    }

    /** As a share of the labels' variance, which no network without its hidden layer can lower much. */
    private static double errorOnAProduct(MxFtrl ftrl) {
        SameDiff graph = SameDiff.create();
        SDVariable hidden = graph.nn()
                .relu(
                        graph.placeHolder("x", DataType.DOUBLE, -1, 2)
                                .mmul(graph.var("first", Nets.gaussian(1, 2, 16).muli(0.5))),
                        0);
        SDVariable output = hidden.mmul(
                "output", graph.var("second", Nets.gaussian(2, 16, 1).muli(0.1)));
        graph.math()
                .square(output.sub(graph.placeHolder("y", DataType.DOUBLE, -1, 1)))
                .mean()
                .markAsLoss();
        graph.setTrainingConfig(TrainingConfig.builder()
                .updater(ftrl)
                .dataSetFeatureMapping("x")
                .dataSetLabelMapping("y")
                .build());
        INDArray x = Nets.gaussian(3, 64, 2);
        INDArray y = x.prod(true, 1);
        MxUpdaters.install(graph).fit(new SingletonDataSetIterator(new DataSet(x, y)), 40);
        return graph.outputSingle(Map.of("x", x), "output").squaredDistance(y)
                / 64
                / y.varNumber().doubleValue();
    }

    @Test
    void ftrlCannotMaximize() {
        TrainingConfig config = model(Nets.ftrl()).getTrainingConfig();
        config.setMinimize(false);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> MxUpdaters.install(config))
                .withMessageContaining("negated loss");
    }

    @Test
    void installNeedsATrainingConfiguration() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> MxUpdaters.install(SameDiff.create()))
                .withMessageContaining("setTrainingConfig");
    }

    /** The reason why the manual sends embeddings elsewhere. The true gradient of the row is 2. */
    @Test
    void gatherLosesTheGradientOfARepeatedId() {
        SameDiff graph = SameDiff.create();
        SDVariable table = graph.var("table", Nd4j.ones(DataType.DOUBLE, 3, 2));
        graph.gather(table, graph.constant(Nd4j.createFromArray(1, 1, 2)), 0)
                .sum()
                .markAsLoss();
        INDArray gradient = graph.calculateGradients(Map.of(), "table").get("table");
        assertThat(values(gradient)).containsExactly(0, 0, 1, 1, 1, 1);
    }

    private static SameDiff model(IUpdater updater) {
        SameDiff graph = SameDiff.create();
        SDVariable x = graph.placeHolder("x", DataType.DOUBLE, -1, 4);
        SDVariable y = graph.placeHolder("y", DataType.DOUBLE, -1, 2);
        SDVariable hidden = graph.math.tanh(
                x.mmul(graph.var("columnMajor", gaussian(1, 4, 3).dup('f'))));
        SDVariable prediction = hidden.mmul(graph.transpose(graph.var("transposed", gaussian(2, 2, 3))))
                .mul(graph.var("scale", Nd4j.scalar(0.5)))
                .add(graph.var("bias", gaussian(3, 2)));
        graph.math.square(prediction.sub(y)).mean().markAsLoss();
        graph.setTrainingConfig(TrainingConfig.builder()
                .updater(updater)
                .dataSetFeatureMapping("x")
                .dataSetLabelMapping("y")
                .build());
        return graph;
    }

    private static double[] fit(SameDiff graph, int from, int to) {
        for (int step = from; step < to; step++) {
            graph.fit(Nets.batch(step));
        }
        return parameters(graph);
    }

    private static double[] parameters(SameDiff graph) {
        return VARIABLES.stream()
                .flatMapToDouble(name -> Arrays.stream(values(graph.getArrForVarName(name))))
                .toArray();
    }
}
