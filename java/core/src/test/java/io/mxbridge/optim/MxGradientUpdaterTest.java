package io.mxbridge.optim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.mxbridge.internal.kernel.ArrayKernel;
import io.mxbridge.internal.kernel.Kernels;
import io.mxbridge.internal.memory.Device;
import io.mxbridge.testing.ReferenceCase;
import java.io.IOException;
import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.GradientUpdater;
import org.nd4j.linalg.learning.config.IUpdater;

/** The dense vectors through ND4J's own interfaces, called as DL4J calls them. */
class MxGradientUpdaterTest {
    static Stream<Arguments> cases() throws IOException {
        return ReferenceCase.dense().stream()
                .flatMap(reference -> Stream.of("simd", "scalar", "nd4j")
                        .flatMap(kernel -> Stream.of(DataType.FLOAT, DataType.DOUBLE)
                                .map(type -> Arguments.of(reference, type, kernel))));
    }

    @AfterEach
    void restoreKernel() {
        Kernels.allowSimd(true);
        Device.pretendOther(false);
    }

    @ParameterizedTest
    @MethodSource("cases")
    void applyUpdaterFollowsTheReference(ReferenceCase reference, DataType type, String kernel) {
        Kernels.allowSimd(kernel.equals("simd"));
        Device.pretendOther(kernel.equals("nd4j"));
        assertThat(Kernels.isSimd()).isEqualTo(kernel.equals("simd"));
        assertThat(ArrayKernel.isChosen()).isEqualTo(kernel.equals("nd4j"));
        IUpdater config = reference.optimizer();
        INDArray weights = vector(reference.initial(), type);
        long stateSize = config.stateSize(weights.length());
        INDArray state = stateSize == 0 ? null : Nd4j.valueArrayOf(new long[] {stateSize}, Double.NaN, type);
        GradientUpdater<?> updater = config.instantiate(state, true);

        int iteration = 0;
        for (ReferenceCase.Step step : reference.steps()) {
            INDArray gradient = vector(step.grads(), type);
            if (reference.optimizer().needsWeights()) {
                new WeightBinding().apply(weights, gradient, 0, iteration, 0);
            }
            updater.applyUpdater(gradient, iteration++, 0);
            assertMatches(weights.subi(gradient), step.weights(), config instanceof MxFtrl);
        }
        assertThat(updater.getState().keySet()).isEqualTo(reference.slots().keySet());
        reference
                .slots()
                .forEach((name, values) -> assertMatches(updater.getState().get(name), values, false));
    }

    private static void assertMatches(INDArray actual, double[][] rows, boolean exactZeros) {
        double tolerance = actual.dataType() == DataType.FLOAT ? 1e-5 : 1e-12;
        double[] expected = flat(rows);
        for (int i = 0; i < expected.length; i++) {
            double allowed = exactZeros && expected[i] == 0 ? 0 : tolerance * (1 + Math.abs(expected[i]));
            assertThat(actual.getDouble(i)).isCloseTo(expected[i], within(allowed));
        }
    }

    private static INDArray vector(double[][] rows, DataType type) {
        return Nd4j.createFromArray(flat(rows)).castTo(type);
    }

    private static double[] flat(double[][] rows) {
        return Arrays.stream(rows).flatMapToDouble(Arrays::stream).toArray();
    }
}
