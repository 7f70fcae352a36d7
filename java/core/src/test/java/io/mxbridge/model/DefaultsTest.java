package io.mxbridge.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The builder's defaults, on rows that they were not told about. */
class DefaultsTest {
    private final Random random = new Random(0);

    @ParameterizedTest
    @CsvSource({"0,false", "0,true", "4,false", "4,true"})
    void manyColumnsInLargeBatchesAreLearned(int factors, boolean copies) {
        String[] names = IntStream.range(0, 260).mapToObj(at -> "c" + at).toArray(String[]::new);
        try (FactorizationMachine model = FactorizationMachine.builder()
                .binaryLabel("click", "false", "true", 1.0 / 3)
                .categorical(names)
                .factors(factors)
                .build()) {
            for (int step = 0; step < 10; step++) {
                List<Map<String, Integer>> rows = wideRows(names, copies);
                model.train(rows, rows.stream().map(row -> row.get("c0") == 0).toList());
            }
            List<Map<String, Integer>> rows = wideRows(names, copies);
            double[] chances = model.predict(rows);
            double loss = IntStream.range(0, chances.length)
                    .mapToDouble(at -> -Math.log(rows.get(at).get("c0") == 0 ? chances[at] : 1 - chances[at]))
                    .average()
                    .orElseThrow();
            assertThat(loss).as("where a constant gives 0.64").isLessThan(0.5);
        }
    }

    @ParameterizedTest
    @CsvSource({"0,1", "0,100", "4,1", "4,100"})
    void aColumnAndALabelThatAreZeroAtFirstAreLearned(int factors, int batchSize) {
        try (FactorizationMachine model = FactorizationMachine.builder()
                .numericLabel("total", 0, 1)
                .numeric("price", 0, 1)
                .categorical("city")
                .factors(factors)
                .build()) {
            for (int seen = 0; seen < 10_000; seen += batchSize) {
                double size = seen < 1000 ? 0 : 1e4;
                List<Double> prices = Stream.generate(() -> size * (5 + random.nextGaussian()))
                        .limit(batchSize)
                        .toList();
                model.train(
                        prices.stream().map(DefaultsTest::priced).toList(),
                        prices.stream().map(price -> 2 * price).toList());
            }
            assertThat(model.predict(List.of(priced(4e4), priced(6e4))))
                    .containsExactly(new double[] {8e4, 12e4}, within(2e3));
        }
    }

    @ParameterizedTest
    @CsvSource({"0", "200"})
    void aCurveIsLearnedWithOrWithoutASample(int sampled) {
        try (FactorizationMachine model = FactorizationMachine.builder()
                .numericLabel("total", 0, 1)
                .curve("price", random.doubles(sampled, 0, 6).toArray())
                .build()) {
            for (int step = 0; step < 2000; step++) {
                List<Double> prices = random.doubles(10, 0, 6).boxed().toList();
                model.train(
                        prices.stream().map(DefaultsTest::priced).toList(),
                        prices.stream().map(Math::sin).toList());
            }
            assertThat(model.predict(List.of(priced(1.5), priced(3), priced(4.5))))
                    .containsExactly(new double[] {Math.sin(1.5), Math.sin(3), Math.sin(4.5)}, within(0.1));
        }
    }

    @Test
    void weightsTipTheBalanceAndRareValuesGetNone() {
        List<Map<String, ?>> rows = List.of(Map.of("tags", "a,b"), Map.of("tags", List.of("b", "a")));
        try (FactorizationMachine model = FactorizationMachine.builder()
                .binaryLabel("click", "no", "yes", 0.5)
                .multi("tags", ",")
                .minCount(3)
                .maxRows(10)
                .build()) {
            model.train(List.of(Map.of("tags", "rare"), Map.of("tags", "rare")), List.of("yes", "yes"));
            for (int step = 0; step < 500; step++) {
                model.train(rows, List.of("no", "yes"), new double[] {1.6, 0.4});
            }
            assertThat(model.predict(rows.get(0))).isCloseTo(0.2, within(0.01));
            assertThat(model.explain(Map.of("tags", "rare"))).containsEntry("tags", 0.0);
            assertThatThrownBy(() -> model.train(rows, List.of("no", "yes"), new double[] {1, -1}))
                    .hasMessageContaining("row 1 has -1.0");
        }
    }

    private static Map<String, Object> priced(double price) {
        return Map.of("price", price, "city", "Lyon");
    }

    private List<Map<String, Integer>> wideRows(String[] names, boolean copies) {
        return Stream.generate(() -> wideRow(names, copies)).limit(1024).toList();
    }

    private Map<String, Integer> wideRow(String[] names, boolean copies) {
        Map<String, Integer> row = new HashMap<>();
        int shared = random.nextInt(3);
        for (String name : names) {
            row.put(name, copies ? shared : random.nextInt(3));
        }
        return row;
    }
}
