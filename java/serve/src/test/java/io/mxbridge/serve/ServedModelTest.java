package io.mxbridge.serve;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mxbridge.export.Exporter;
import io.mxbridge.model.FactorizationMachine;
import io.mxbridge.optim.MxSgd;
import io.mxbridge.table.Checkpoint;
import io.mxbridge.table.EmbeddingTable;
import io.mxbridge.table.InvalidFileException;
import io.mxbridge.table.Precision;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ServedModelTest {
    /** More than are scored at once, so that a batch has several pieces. */
    private static final List<Map<String, Object>> ROWS = rows(4500);

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(ints = {0, 5})
    void aFloat32ExportScoresAndExplainsAsItsModelDoes(int factors) throws IOException {
        try (FactorizationMachine model = trained(factors);
                Export export = Export.open(exported(model, "export"))) {
            ServedModel served = export.model();
            double[] expected = model.predict(ROWS);

            assertThat(Arrays.stream(expected).distinct().count()).isGreaterThan(4000);
            assertThat(served.predict(ROWS)).isEqualTo(expected);
            assertThat(ROWS.stream().mapToDouble(served::predict).toArray()).isEqualTo(expected);
            assertThat(served.predict(List.of())).isEmpty();
            Map<String, ?> huge = Map.of("tags", IntStream.range(0, 5000).toArray());
            assertThat(served.predict(huge)).isEqualTo(model.predict(huge));
            assertThat(served.explain(ROWS.get(1))).isEqualTo(model.explain(ROWS.get(1)));
            assertThat(served.fields()).containsExactly("userId", "age", "price", "tags");
            assertThat(served.label()).isEqualTo("click");
            assertThat(served.classes()).containsExactly("no", "yes");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> served.predict(List.of(Map.of("age", 3), Map.of("age", "old"))))
                    .withMessageStartingWith("row 1: 'age' must be a number");
        }
    }

    @Test
    void aHundredSwapsUnderFourThreadsFailNoCallAndMixNoVersions() throws Exception {
        List<double[]> expected = new ArrayList<>();
        for (int factors : new int[] {0, 3}) {
            try (FactorizationMachine model = trained(factors)) {
                exported(model, "model" + expected.size());
                expected.add(model.predict(ROWS));
            }
        }
        Path live = Files.copy(folder.resolve("model0"), folder.resolve("live"));
        AtomicBoolean done = new AtomicBoolean();
        AtomicIntegerArray answers = new AtomicIntegerArray(2);
        try (Export export = Export.open(live)) {
            ServedModel served = export.model();
            Runnable scoring = () -> {
                while (!done.get()) {
                    double[] scores = served.predict(ROWS);
                    int version = scores[1] == expected.get(0)[1] ? 0 : 1;
                    assertThat(Arrays.equals(scores, expected.get(version))).isTrue();
                    assertThat(served.predict(ROWS.get(1))).isIn(expected.get(0)[1], expected.get(1)[1]);
                    answers.incrementAndGet(version);
                }
            };
            List<CompletableFuture<Void>> threads = Stream.generate(
                            () -> CompletableFuture.runAsync(scoring, task -> new Thread(task).start()))
                    .limit(4)
                    .toList();
            try {
                BooleanSupplier unmet = () -> Math.min(answers.get(0), answers.get(1)) == 0
                        && threads.stream().noneMatch(CompletableFuture::isDone);
                for (int swap = 1; swap <= 100 || unmet.getAsBoolean(); swap++) {
                    Files.copy(folder.resolve("model" + swap % 2), live, StandardCopyOption.REPLACE_EXISTING);
                    assertThat(export.reload()).isTrue();
                    assertThat(served.predict(ROWS.get(1))).isEqualTo(expected.get(swap % 2)[1]);
                }
            } finally {
                done.set(true);
                threads.forEach(CompletableFuture::join);
            }
        }
        assertThat(Math.min(answers.get(0), answers.get(1))).isPositive();
    }

    @Test
    void aModelOfALaterReleaseIsRefusedAndTheOldOneStays() throws IOException {
        try (FactorizationMachine model = trained(0);
                EmbeddingTable table = EmbeddingTable.builder(1, new MxSgd(0.1)).build();
                Export export = Export.open(exported(model, "export"))) {
            String header = "{\"type\": \"factorization_machine\", \"version\": 99}";
            Exporter.write(
                    new Checkpoint(Map.of("linear", table), Map.of("model", header)),
                    folder.resolve("export"),
                    Precision.FP32);

            assertThatThrownBy(export::reload)
                    .isInstanceOf(InvalidFileException.class)
                    .hasMessageContaining("upgrade mxbridge");
            assertThat(export.model().predict(ROWS.get(1))).isEqualTo(model.predict(ROWS.get(1)));
        }
    }

    @Test
    void theJarWithItsDependenciesIsUnderThreeMegabytes() {
        List<File> jars = Stream.of(System.getProperty("servingJars").split(File.pathSeparator))
                .map(File::new)
                .toList();
        assertThat(jars).hasSizeGreaterThan(1).allMatch(File::isFile);
        assertThat(jars.stream().mapToLong(File::length).sum()).isLessThan(3_000_000);
    }

    private Path exported(FactorizationMachine model, String name) throws IOException {
        Exporter.write(model, folder.resolve(name), Precision.FP32);
        return folder.resolve(name);
    }

    private static FactorizationMachine trained(int factors) {
        FactorizationMachine model = FactorizationMachine.builder()
                .binaryLabel("click", "no", "yes", 0.5)
                .categorical("userId")
                .numeric("age", 40, 10)
                .curve("price", 0, 10, 50, 100)
                .multi("tags", "|")
                .factors(factors)
                .build();
        model.train(
                ROWS.subList(0, 500),
                IntStream.range(0, 500)
                        .mapToObj(at -> at % 3 == 0 ? "yes" : "no")
                        .toList());
        return model;
    }

    private static List<Map<String, Object>> rows(int count) {
        Random random = new Random(0);
        return Stream.<Map<String, Object>>generate(() -> {
                    Map<String, Object> row = new HashMap<>();
                    row.put("userId", random.nextInt(900));
                    row.put("AGE", random.nextInt(10) == 0 ? null : 20 + random.nextInt(50));
                    row.put("price", random.nextDouble() * 100);
                    row.put("tags", random.ints(random.nextInt(4), 0, 9).boxed().toList());
                    return row;
                })
                .limit(count)
                .toList();
    }
}
