package io.mxbridge.coding.solver.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.mxbridge.coding.internal.Vectors;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LevelCodeTest {
    @ParameterizedTest
    @CsvSource({"0, 3, 3, 1, 3", "2, 4, 6, 20, 11"})
    void anyWorkersGiveAsManyLevels(int first, int second, int third, int fourth, int load) {
        int[] ranks = {0, first, first + second, first + second + third, first + second + third + fourth};
        Random random = new Random(0);
        double[][] a = new double[ranks[4]][];
        Arrays.setAll(a, row -> random.doubles(5).toArray());
        double[] z = random.doubles(5).toArray();
        LevelCode code = new LevelCode(new int[] {first, second, third, fourth}, 4, 0);
        List<double[][]> shares = code.encode(a);

        assertThat(shares)
                .hasSize(4)
                .allSatisfy(share -> assertThat(share.length).isEqualTo(load));
        for (int set = 1; set < 16; set++) {
            Map<Integer, double[]> answers = new HashMap<>();
            for (int worker = 0; worker < 4; worker++) {
                if ((set >> worker & 1) == 1) {
                    answers.put(worker, times(shares.get(worker), z));
                }
            }
            assertThat(code.decode(answers, answers.size()))
                    .containsExactly(Arrays.copyOf(times(a, z), ranks[answers.size()]), within(1e-12));
        }
    }

    private static double[] times(double[][] rows, double[] z) {
        return Arrays.stream(rows).mapToDouble(row -> Vectors.dot(row, z)).toArray();
    }
}
