package io.mxbridge.coding.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Random;
import org.junit.jupiter.api.Test;

class MatrixTest {
    private final Random random = new Random(0);

    /** ND4J treats a matrix of one row or column as a vector, by other code. */
    @Test
    void productsMatchTheirDefinitionAtEveryShape() {
        int[] sizes = {1, 2, 5};
        for (int rows : sizes) {
            for (int inner : sizes) {
                for (int columns : sizes) {
                    Matrix a = random(rows, inner);
                    Matrix b = random(inner, columns);
                    Matrix x = random(inner, 1);
                    assertSame(a.times(b), byDefinition(a, b));
                    assertSame(a.transposed().transposeTimes(b), byDefinition(a, b));
                    assertSame(a.timesTranspose(b.transposed()), byDefinition(a, b));
                    assertSame(
                            Matrix.column(a.normalTimes(x.values())), byDefinition(a.transposed(), byDefinition(a, x)));
                }
            }
        }
    }

    private Matrix random(int rows, int columns) {
        return new Matrix(rows, columns, random.doubles((long) rows * columns).toArray());
    }

    private static void assertSame(Matrix actual, Matrix expected) {
        assertThat(actual.rows()).isEqualTo(expected.rows());
        assertThat(actual.values()).containsExactly(expected.values(), within(1e-13));
    }

    private static Matrix byDefinition(Matrix a, Matrix b) {
        double[] values = new double[a.rows() * b.columns()];
        for (int i = 0; i < values.length; i++) {
            for (int k = 0; k < a.columns(); k++) {
                values[i] += a.get(i / b.columns(), k) * b.get(k, i % b.columns());
            }
        }
        return new Matrix(a.rows(), b.columns(), values);
    }
}
