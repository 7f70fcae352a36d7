package io.mxbridge.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.mxbridge.optim.MxSgd;
import io.mxbridge.table.Checkpoint;
import io.mxbridge.table.DivergenceException;
import io.mxbridge.table.EmbeddingTable;
import io.mxbridge.table.InvalidFileException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FactorizationMachineTest {
    private static final List<Map<String, Object>> ROWS = List.of(
            Map.of("user", 42, "city", "Lyon", "price", 1),
            Map.of("user", 42, "city", "Graz", "price", 1),
            Map.of("user", "007", "city", "Lyon", "price", 3),
            Map.of("user", "007", "city", "Graz", "price", 3));
    private static final List<String> EXCLUSIVE_OR = List.of("no", "yes", "yes", "no");

    @TempDir
    Path folder;

    @Test
    void anUntrainedModelPredictsTheShareOfPositives() {
        try (FactorizationMachine model = trained(0)) {
            assertThat(model.predict(ROWS.get(0))).isCloseTo(0.3, within(1e-12));
        }
    }

    @Test
    void factorsLearnExclusiveOr() {
        try (FactorizationMachine model = trained(500)) {
            assertThat(model.predict(ROWS)).containsExactly(new double[] {0, 1, 1, 0}, within(0.1));
        }
    }

    @Test
    void aValueIsTheSameWhateverItsTypeAndAFieldWhateverItsCase() {
        try (FactorizationMachine model = trained(50)) {
            double expected = model.predict(ROWS.get(0));
            for (Object user : List.of(42L, 42.0, 42f, "42", " 42.0 ")) {
                assertThat(model.predict(Map.of("USER", user, "City", "Lyon", "price", "1e0", "note", "x")))
                        .isEqualTo(expected);
            }
            assertThat(model.predict(Map.of("user", "7"))).isEqualTo(model.predict(Map.of()));
            assertThat(model.predict(Map.of("user", "007"))).isNotEqualTo(model.predict(Map.of()));
        }
    }

    @Test
    void trainingResumesFromAFileWithTheSameBits() throws IOException {
        try (FactorizationMachine half = trained(5)) {
            half.save(folder.resolve("model"));
        }
        try (FactorizationMachine resumed = FactorizationMachine.load(folder.resolve("model"));
                FactorizationMachine unbroken = trained(10)) {
            IntStream.range(0, 5).forEach(step -> resumed.train(ROWS, EXCLUSIVE_OR));
            assertThat(resumed.predict(ROWS)).containsExactly(unbroken.predict(ROWS));
            assertThat(resumed.step()).isEqualTo(10);
            assertThat(resumed.fields()).containsExactly("user", "city", "price");
            assertThat(resumed.classes()).containsExactly("no", "yes");
        }
    }

    @Test
    void threadsScoreOneModelAtOnce() {
        try (FactorizationMachine model = trained(50)) {
            double[] expected = model.predict(ROWS);
            assertThat(IntStream.range(0, 2000).parallel())
                    .allMatch(at -> model.predict(ROWS.get(at % 4)) == expected[at % 4]);
        }
    }

    @Test
    void badRowsAreRefusedAndTakeNoStep() {
        try (FactorizationMachine model = trained(1)) {
            assertThatThrownBy(() -> model.predict(Map.of("price", "3f")))
                    .hasMessage("'price' must be a number such as -12.5, got '3f'");
            assertThatThrownBy(() -> model.predict(Map.of("usr", 1))).hasMessageContaining("[user, city, price]");
            assertThatThrownBy(() -> model.train(ROWS, List.of("no", "no", "no", "maybe")))
                    .hasMessage("'click' must be one of [no, yes], got 'maybe'");
            assertThatThrownBy(() -> model.train(ROWS, Arrays.asList("no", null, "no", "no")))
                    .hasMessageContaining("row 1 has none");
            assertThat(model.step()).isEqualTo(1);
        }
    }

    @Test
    void aRateThatIsTooHighEndsInAnErrorAndFinitePredictions() {
        try (FactorizationMachine model = FactorizationMachine.builder()
                .numericLabel("rating", 0, 1)
                .categorical("user")
                .optimizer(new MxSgd(10))
                .build()) {
            assertThatThrownBy(() -> IntStream.range(0, 99).forEach(step -> model.train(ROWS, List.of(1, 2, 3, 4))))
                    .isInstanceOf(DivergenceException.class)
                    .hasMessageContaining("lower the learning rate");
            assertThat(model.predict(ROWS.get(0))).isFinite();
        }
    }

    @Test
    void aFileOfPlainTablesOrOfANewerModelIsRefused() throws IOException {
        Path file = folder.resolve("tables");
        try (EmbeddingTable table = EmbeddingTable.builder(1, new MxSgd(1)).build()) {
            table.save(file);
            assertThatThrownBy(() -> FactorizationMachine.load(file))
                    .isInstanceOf(InvalidFileException.class)
                    .hasMessageContaining("holds only tables");
            String newer = "{\"type\": \"factorization_machine\", \"version\": 4}";
            new Checkpoint(Map.of("linear", table), Map.of("model", newer)).save(file);
            assertThatThrownBy(() -> FactorizationMachine.load(file)).hasMessageContaining("version 4: upgrade");
        }
    }

    private static FactorizationMachine trained(int steps) {
        FactorizationMachine model = FactorizationMachine.builder()
                .binaryLabel("click", "no", "yes", 0.3)
                .categorical("user", "city")
                .numeric("price", 2, 1)
                .factors(4)
                .build();
        IntStream.range(0, steps).forEach(step -> model.train(ROWS, EXCLUSIVE_OR));
        return model;
    }
}
