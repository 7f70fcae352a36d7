package io.mxbridge.model.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.mxbridge.model.internal.batch.Batch;
import io.mxbridge.model.internal.schema.Field;
import io.mxbridge.model.internal.schema.Label;
import io.mxbridge.model.internal.schema.Schema;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ObjectiveTest {
    private static final double L2 = 0.05;
    private static final double FACTOR_L2 = 0.2;
    private static final List<Field> FIELDS =
            List.of(Field.categorical("user"), Field.line("price", 10, 4), Field.categorical("city"));

    @ParameterizedTest
    @CsvSource({"true,0,0", "true,0,0.05", "true,3,0.05", "false,0,0.05", "false,3,0", "false,3,0.05"})
    void gradientsAreTheSlopesOfTheLossWrittenPairByPair(boolean binary, int factors, double l2) {
        Schema schema = schema(binary);
        List<long[]> cells = rows(schema, 40);
        Batch batch = Batch.of(schema, cells);
        long[] keys = batch.keys();
        int width = 1 + factors;
        Random random = new Random(1);
        float[] rows = new float[keys.length * width];
        Map<Long, double[]> weights = new HashMap<>();
        for (int key = 0; key < keys.length; key++) {
            double[] row = weights.computeIfAbsent(keys[key], unused -> new double[width]);
            for (int at = 0; keys[key] != Schema.MISSING && at < width; at++) {
                rows[key * width + at] = (float) (0.5 * random.nextGaussian());
                row[at] = rows[key * width + at];
            }
        }

        float[] gradients = new float[rows.length];
        new Objective(schema.label(), factors, l2, FACTOR_L2, true, false).sums(batch, rows, gradients, new double[40]);

        for (int at = 0; at < rows.length; at++) {
            double[] row = weights.get(keys[at / width]);
            row[at % width] = rows[at] + 1e-5;
            double above = loss(schema, cells, weights, l2);
            row[at % width] = rows[at] - 1e-5;
            double below = loss(schema, cells, weights, l2);
            row[at % width] = rows[at];
            assertThat((double) gradients[at]).isCloseTo((above - below) / 2e-5, within(1e-4));
        }
    }

    @Test
    void gradientsComputedInPartsAndAppliedOnceTrainAsOneProcessDoes() {
        Schema schema = schema(true);
        List<long[]> cells = rows(schema, 40);
        ModelSettings settings = ModelSettings.withDefaults(3, null, null, null, L2, FACTOR_L2, 7);
        try (ModelEngine whole = new ModelEngine(schema, settings);
                ModelEngine driver = new ModelEngine(schema, settings)) {
            for (int step = 0; step < 5; step++) {
                whole.learn(Batch.of(schema, cells), new double[40], true);
                long[] keys = Batch.of(schema, cells).keys();
                List<Long> order = Arrays.stream(keys).boxed().toList();
                float[] sums = new float[keys.length * 4];
                float[] statistics = new float[keys.length * 2];
                for (int from = 0; from < 40; from += 10) {
                    Batch part = Batch.of(schema, cells.subList(from, from + 10));
                    float[] gradients = new float[part.keys().length * 4];
                    BatchSums some = driver.objective().sums(part, driver.rows(part.keys()), gradients, new double[10]);
                    for (int at = 0; at < some.statistics().length; at++) {
                        statistics[order.indexOf(part.keys()[at / 2]) * 2 + at % 2] += some.statistics()[at];
                    }
                    for (int at = 0; at < gradients.length; at++) {
                        sums[order.indexOf(part.keys()[at / 4]) * 4 + at % 4] += gradients[at];
                    }
                }
                driver.apply(keys, new BatchSums(sums, statistics), 40);
            }
            assertThat(driver.predict(cells)).containsExactly(whole.predict(cells), within(1e-6));
            assertThat(Arrays.stream(driver.predict(cells)).distinct().count()).isGreaterThan(10);
        }
    }

    @Test
    void aKeyThatTwoFieldsShareByCollisionGetsOneRow(@TempDir Path folder) throws IOException {
        long none = Double.doubleToLongBits(Double.NaN);
        List<long[]> cells = List.of(new long[] {77, none, 77, Double.doubleToLongBits(1), none});
        try (ModelEngine machine =
                new ModelEngine(schema(true), ModelSettings.withDefaults(2, null, null, null, null, null, 0))) {
            machine.learn(Batch.of(machine.schema(), cells), new double[1], true);
            machine.save(folder.resolve("model"));
        }
        try (ModelEngine loaded = ModelEngine.load(folder.resolve("model"))) {
            assertThat(loaded.keys()).as("that key and the bias").isEqualTo(2);
            assertThat(loaded.predict(cells)[0]).isGreaterThan(0.25);
        }
    }

    private static Schema schema(boolean binary) {
        return new Schema(FIELDS, binary ? Label.binary("y", "0", "1", 0.25) : Label.numeric("y", 3, 2));
    }

    private static List<long[]> rows(Schema schema, int count) {
        Random random = new Random(0);
        return IntStream.range(0, count)
                .mapToObj(row -> new Object[] {
                    random.nextInt(5), row % 7 == 0 ? null : 20 * random.nextDouble(), row % 5 == 0 ? "" : row % 3
                })
                .map(values -> schema.encode(values, random.nextInt(2)))
                .toList();
    }

    /** Rendle's definition, with a term for every pair of features. */
    private static double loss(Schema schema, List<long[]> rows, Map<Long, double[]> weights, double l2) {
        double loss = 0;
        for (long[] cells : rows) {
            double price = (Double.longBitsToDouble(cells[1]) - 10) / 4;
            long[] keys = {cells[0], Double.isNaN(price) ? Schema.MISSING : schema.fieldKey(1), cells[2]};
            double[] values = {1, price, 1};
            double output = weights.get(Schema.BIAS)[0];
            List<Integer> earlier = new ArrayList<>();
            for (int field = 0; field < 3; field++) {
                if (keys[field] == Schema.MISSING) {
                    continue;
                }
                double[] row = weights.get(keys[field]);
                output += row[0] * values[field];
                loss += l2 / 2 * row[0] * row[0];
                for (int factor = 1; factor < row.length; factor++) {
                    loss += FACTOR_L2 / 2 * row[factor] * row[factor];
                    for (int other : earlier) {
                        output += row[factor] * weights.get(keys[other])[factor] * values[field] * values[other];
                    }
                }
                earlier.add(field);
            }
            double label = Double.longBitsToDouble(cells[3]);
            loss += schema.label().binary()
                    ? Math.log1p(Math.exp((1 - 2 * label) * (output + Math.log(1.0 / 3))))
                    : Math.pow(output - (label - 3) / 2, 2) / 2;
        }
        return loss;
    }
}
