package io.mxbridge.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mxbridge.internal.checkpoint.SaveKind;
import io.mxbridge.model.FactorizationMachine;
import io.mxbridge.optim.MxSgd;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

class DeltaTest {
    private static final INDArray KEYS = Nd4j.createFromArray(1L, 2L, 3L);

    @TempDir
    Path folder;

    @Test
    void aDeltaBringsRowsRemovalsTheRateAndTheMetadata() throws IOException {
        try (EmbeddingTable table = create()) {
            step(table, 1);
            step(table, 2);
            new Checkpoint(Map.of("t", table), Map.of("day", "1")).save(base());
            table.setLearningRate(2);
            step(table, 3);
            table.remove(Nd4j.createFromArray(1L));
            new Checkpoint(Map.of("t", table), Map.of("day", "2")).saveDelta(delta());
        }
        for (Checkpoint after : List.of(
                Checkpoint.load(base(), List.of(delta())),
                Checkpoint.load(base()).applyDelta(delta()))) {
            try (EmbeddingTable table = after.tables().get("t")) {
                step(table, 2);
                assertThat(table.lookup(KEYS, false).data().asFloat()).containsExactly(0, 3, 2);
                assertThat(after.metadata()).isEqualTo(Map.of("day", "2"));
                assertThatThrownBy(() -> after.applyDelta(delta())).isInstanceOf(InvalidFileException.class);
            }
        }
    }

    @Test
    void aCopyHasNoChainAndATableThatTakesOtherContentsKeepsItsOwn() throws IOException {
        try (EmbeddingTable table = create()) {
            step(table, 1);
            EmbeddingTable earlier = table.copy();
            step(table, 2);
            table.save(base());
            assertThatThrownBy(() -> earlier.saveDelta(delta())).isInstanceOf(IllegalStateException.class);
            table.engine().takeOver(earlier.engine());
            step(table, 3);
            table.saveDelta(delta());
        }
        try (EmbeddingTable table = EmbeddingTable.load(base(), List.of(delta()), 1 << 20)) {
            assertThat(table.lookup(KEYS, false).data().asFloat()).containsExactly(1, 0, 1);
            assertThat(table.size()).isEqualTo(2);
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {0, 1000})
    void aTableThatGoesBackToAnEarlierStateWritesADeltaOfThat(long churn) throws IOException {
        Path aside = folder.resolve("aside");
        try (EmbeddingTable table = create()) {
            table.lookup(Nd4j.createFromArray(1L, 2L, 3L, 4L), true);
            table.save(base());
            step(table, 1);
            table.remove(Nd4j.createFromArray(4L));
            new Checkpoint(Map.of("t", table), Map.of()).save(aside, SaveKind.ASIDE);
            step(table, 5);
            table.remove(Nd4j.createFromArray(2L));
            INDArray passing =
                    Nd4j.createFromArray(LongStream.rangeClosed(10, 10 + churn).toArray());
            table.lookup(passing, true);
            table.remove(passing);
            try (EmbeddingTable earlier = EmbeddingTable.load(aside)) {
                earlier.engine().standInFor(table.engine());
                earlier.saveDelta(delta());
            }
        }
        try (EmbeddingTable table = EmbeddingTable.load(base(), List.of(delta()))) {
            assertThat(table.keys()).isEqualTo(KEYS);
            assertThat(table.lookup(KEYS, false).data().asFloat()).containsExactly(1, 0, 0);
        }
    }

    @Test
    void aModelFollowsItsDeltas() throws IOException {
        List<Map<String, Object>> rows = List.of(Map.of("user", 1, "price", 500), Map.of("user", 2, "price", 900));
        try (FactorizationMachine model = FactorizationMachine.builder()
                .numericLabel("y", 0, 1)
                .categorical("user")
                .numeric("price", 0, 1)
                .factors(2)
                .build()) {
            model.save(base());
            for (int step = 0; step < 50; step++) {
                model.train(rows, List.of(100, 300));
            }
            model.saveDelta(delta());
            try (FactorizationMachine loaded = FactorizationMachine.load(base(), List.of(delta()));
                    FactorizationMachine replica = FactorizationMachine.load(base())) {
                assertThat(replica.predict(rows)).isNotEqualTo(model.predict(rows));
                replica.applyDelta(delta());
                assertThat(replica.predict(rows))
                        .isEqualTo(loaded.predict(rows))
                        .isEqualTo(model.predict(rows));
            }
        }
    }

    private static EmbeddingTable create() {
        return EmbeddingTable.builder(1, new MxSgd(1))
                .initializer(Initializer.zeros())
                .build();
    }

    private static void step(EmbeddingTable table, long key) {
        table.applyGradients(Nd4j.createFromArray(key), Nd4j.createFromArray(new float[][] {{-1}}));
    }

    private Path base() {
        return folder.resolve("base");
    }

    private Path delta() {
        return folder.resolve("delta");
    }
}
