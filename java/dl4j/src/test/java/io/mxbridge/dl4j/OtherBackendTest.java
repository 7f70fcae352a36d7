package io.mxbridge.dl4j;

import static io.mxbridge.dl4j.Nets.batchOf;
import static io.mxbridge.dl4j.Nets.dense;
import static io.mxbridge.dl4j.Nets.ftrl;
import static io.mxbridge.dl4j.Nets.gaussian;
import static io.mxbridge.dl4j.Nets.hashLayers;
import static io.mxbridge.dl4j.Nets.output;
import static io.mxbridge.dl4j.Nets.settings;
import static io.mxbridge.dl4j.Nets.stack;
import static io.mxbridge.dl4j.Nets.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.within;

import io.mxbridge.internal.kernel.ArrayKernel;
import io.mxbridge.internal.memory.Device;
import io.mxbridge.internal.memory.NdArrays;
import io.mxbridge.optim.MxGradientUpdater;
import io.mxbridge.optim.MxOptimizer;
import io.mxbridge.optim.MxRowwiseAdagrad;
import io.mxbridge.optim.RowBinding;
import io.mxbridge.optim.WeightBinding;
import io.mxbridge.testing.ReferenceCase;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.deeplearning4j.nn.conf.layers.EmbeddingLayer;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.GradientUpdater;
import org.nd4j.linalg.learning.regularization.Regularization.ApplyStep;

/** The updaters in ND4J's own operations, on a CPU backend that is treated as any other would be. */
class OtherBackendTest {
    @BeforeEach
    void leaveTheCpu() {
        Device.pretendOther(true);
    }

    @AfterEach
    void comeBack() {
        Device.pretendOther(false);
    }

    /** So every other test here would fail if the updaters asked for one. */
    @Test
    void noArrayGivesItsHostAddress() {
        assertThatIllegalStateException()
                .isThrownBy(() -> NdArrays.address(Nd4j.ones(2), "it"))
                .withMessageContaining("CPU backend");
    }

    @Test
    void aPropertyChoosesTheKernelOnTheCpuToo() {
        comeBack();
        assertThat(ArrayKernel.isChosen()).isFalse();
        System.setProperty("mxbridge.kernel", "nd4j");
        try {
            assertThat(ArrayKernel.isChosen()).isTrue();
        } finally {
            System.clearProperty("mxbridge.kernel");
        }
    }

    @Test
    void aHashLayerSaysThatItNeedsTheCpu() {
        assertThatIllegalStateException()
                .isThrownBy(() -> stack(settings(ftrl()), hashLayers()))
                .withMessageContainingAll("host memory", "DL4J's own embedding layers");
    }

    /** The references are tables. Here their rows are a bound matrix, of which each step touches some. */
    @ParameterizedTest
    @MethodSource("io.mxbridge.testing.ReferenceCase#all")
    void lazyRowsFollowTheReference(ReferenceCase reference) {
        List<Long> keys = Arrays.stream(reference.keys()).boxed().toList();
        boolean fromFloat32 = reference.optimizer().needsRows(); // FBGEMM has no float64
        int dim = reference.initial()[0].length;
        for (DataType type : List.of(DataType.FLOAT, DataType.DOUBLE)) {
            INDArray weights = columnMajor(reference.initial(), type);
            long size = reference.optimizer().stateSize(weights.length());
            GradientUpdater<?> updater =
                    reference.optimizer().instantiate(size == 0 ? null : Nd4j.create(type, size), true);
            int iteration = 0;
            for (ReferenceCase.Step step : reference.steps()) {
                double[][] sums = new double[keys.size()][dim];
                double[][] marks = new double[keys.size()][dim];
                for (int at = 0; at < step.keys().length; at++) {
                    double[] sum = sums[keys.indexOf(step.keys()[at])];
                    marks[keys.indexOf(step.keys()[at])][dim - 1] = -1e-30;
                    double[] more = step.grads()[at];
                    Arrays.setAll(sum, column -> sum[column] + more[column]);
                }
                // The binding sees marks, since some rows of a batch have a gradient of zero.
                INDArray gradient = columnMajor(marks, type);
                new RowBinding(keys.size(), dim, ApplyStep.BEFORE_UPDATER).apply(weights, gradient, 0, iteration, 0);
                updater.applyUpdater(gradient.assign(columnMajor(sums, type)), iteration++, 0);
                LayerVectorsTest.assertClose(
                        values(weights.subi(gradient)),
                        values(columnMajor(step.weights(), DataType.DOUBLE)),
                        type == DataType.FLOAT || fromFloat32 ? 1e-5 : 1e-12);
            }
        }
    }

    static Stream<MxOptimizer> rowOptimizers() {
        return Stream.concat(Nets.optimizers().stream(), Stream.of(new MxRowwiseAdagrad(0.1)));
    }

    @ParameterizedTest
    @MethodSource("rowOptimizers")
    void aNetworkTrainsAsOnTheCpuAndRowsOutsideTheBatchKeepTheirBits(MxOptimizer optimizer) {
        List<double[]> results = new ArrayList<>();
        for (boolean other : new boolean[] {false, true}) {
            Device.pretendOther(other);
            MultiLayerNetwork net = stack(
                    settings(optimizer.needsRows() ? ftrl() : optimizer).weightDecay(0.1),
                    new EmbeddingLayer.Builder()
                            .nIn(6)
                            .nOut(3)
                            .updater(optimizer)
                            .build(),
                    dense(3, 4).build(),
                    output(4).build());
            net.fit(batchOf(new long[][] {{0}, {1}, {2}, {4}}));
            double[] outside = values(net.getParam("0_W").getRows(2, 3, 4));
            net.fit(batchOf(new long[][] {{5}, {0}, {1}, {5}}));
            assertThat(values(net.getParam("0_W").getRows(2, 3, 4))).isEqualTo(outside);
            net.fit(batchOf(new long[][] {{2}, {3}}));
            results.add(values(net.params()));
            results.add(net.updaterState() == null ? new double[] {0} : values(net.updaterState()));
        }
        assertThat(results.get(2)).containsExactly(results.get(0), within(1e-12));
        assertThat(results.get(3)).containsExactly(results.get(1), within(1e-12));
    }

    /** SameDiff's gradients have any strides, and so may a user's arrays. */
    @ParameterizedTest
    @MethodSource(Nets.OPTIMIZERS)
    void stridedArraysAndScalarsStepAsOnTheCpu(MxOptimizer optimizer) {
        List<double[]> results = new ArrayList<>();
        for (boolean other : new boolean[] {false, true}) {
            Device.pretendOther(other);
            for (char order : new char[] {'c', 'f'}) {
                for (INDArray w : List.of(gaussian(1, 2, 3, 4).permute(1, 2, 0), Nd4j.scalar(0.5))) {
                    INDArray state = Nd4j.create(DataType.DOUBLE, Math.max(1, optimizer.stateSize(w.length())));
                    MxGradientUpdater updater = optimizer.instantiate(state, false);
                    updater.setStateViewArray(state, w.shape(), order, true);
                    updater.applyToWeights(w, w.mul(0.3), 0, 0);
                    INDArray gradient = w.dup('f').muli(w);
                    new WeightBinding().apply(w, gradient, 0, 1, 0);
                    updater.applyUpdater(gradient, 1, 0);
                    results.add(values(w.subi(gradient)));
                }
            }
        }
        for (int at = 0; at < 4; at++) {
            assertThat(results.get(4 + at)).containsExactly(results.get(at), within(1e-12));
        }
    }

    private static INDArray columnMajor(double[][] rows, DataType type) {
        return Nd4j.createFromArray(rows).castTo(type).dup('f').reshape('f', new int[] {-1});
    }
}
