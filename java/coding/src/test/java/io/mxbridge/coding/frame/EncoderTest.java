package io.mxbridge.coding.frame;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;

import io.mxbridge.coding.internal.Matrix;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class EncoderTest {
    private final Random random = new Random(0);

    @ParameterizedTest
    @EnumSource
    void bothProductsMatchTheDenseMatrixAndLeaveTheirInputAlone(Frame frame) {
        for (int columns : new int[] {1, 2, 7, 28, 70}) {
            Encoder encoder = frame.encoder(columns, 3);
            Matrix s = new Matrix(encoder.rows(), columns, encoder.toDense());
            Matrix x = new Matrix(columns, 3, random.doubles(3L * columns).toArray());
            Matrix y = new Matrix(s.rows(), 3, random.doubles(3L * s.rows()).toArray());

            assertThat(encoder.apply(x.values(), 3)).containsExactly(s.times(x).values(), within(1e-12));
            assertThat(encoder.applyTransposed(y.values(), 3))
                    .containsExactly(s.transposeTimes(y).values(), within(1e-12));
        }
    }

    /** In full, each of these would take 640 GB or more. */
    @ParameterizedTest
    @EnumSource(names = {"STEINER", "HADAMARD", "HAAR"})
    void fastFramesEncodeAndRecoverFarMoreRowsThanCouldBeFormed(Frame frame) {
        double[] x = random.doubles(200_000).toArray();
        Encoder encoder = frame.encoder(x.length, 0);

        assertThat(encoder.applyTransposed(encoder.apply(x, 1), 1)).containsExactly(x, within(1e-12));
    }

    @Test
    void aMatrixOfTheWrongSizeIsRefused() {
        Encoder encoder = Frame.STEINER.encoder(6, 0);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> encoder.apply(new double[7], 1))
                .withMessage("the matrix must have 6 × 1 values, got 7");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> encoder.apply(new double[0], 0))
                .withMessageStartingWith("width must be in [1, ");
    }
}
