package io.mxbridge.spark.training;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;

import io.mxbridge.coding.GradientCodes;
import io.mxbridge.coding.planner.Candidate;
import io.mxbridge.coding.planner.StragglerPlan;
import io.mxbridge.coding.planner.internal.CodeRecipe;
import io.mxbridge.coding.planner.internal.Relaunch;
import io.mxbridge.coding.runner.Delays;
import io.mxbridge.coding.runner.RoundPolicy;
import io.mxbridge.model.FactorizationMachine;
import io.mxbridge.spark.training.internal.data.DataFingerprint;
import io.mxbridge.spark.training.internal.step.Progress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(120)
class AutoCodeTest {
    private static final int BATCH = 8;
    private static final List<Map<String, Integer>> ROWS = IntStream.range(0, 20 * BATCH)
            .mapToObj(row -> Map.of("user", row, "item", row % 5))
            .toList();
    private static final List<Integer> LABELS =
            ROWS.stream().map(row -> row.get("item") % 2).toList();
    private static final RoundPolicy ONE_DEAD =
            RoundPolicy.defaults().withDelays(Delays.of(Delays.DEAD, 2)).withDeadline(Duration.ofSeconds(20));

    private static Training<FactorizationMachine> start(TrainingPlan.Builder plan) {
        FactorizationMachine.Builder machine = FactorizationMachine.builder()
                .binaryLabel("click", "0", "1", 0.5)
                .categorical("user", "item")
                .minCount(2) // which each user would reach if a probe counted
                .factors(2);
        return ThreadTraining.start(machine::build, ROWS, LABELS, plan.build());
    }

    private static double[] predictions(Training<FactorizationMachine> training) {
        training.finish();
        try (FactorizationMachine model = training.model()) {
            return model.predict(ROWS);
        }
    }

    @Test
    void aRunGetsPastADeadWorkerAndItsProbeLeavesNoTrace() {
        Training<FactorizationMachine> auto = start(TrainingPlan.auto(4, BATCH).policy(ONE_DEAD));
        StragglerPlan plan = auto.stragglerPlan().orElseThrow();
        Training<FactorizationMachine> fixed =
                start(TrainingPlan.builder(plan.code(), BATCH).policy(ONE_DEAD));

        assertThat(plan.reason()).contains("answered none");
        assertThat(fixed.stragglerPlan()).isEmpty();
        assertThat(predictions(auto)).containsExactly(predictions(fixed), within(1e-6));
    }

    @Test
    void withNoDelaysThereIsNoRedundancy() {
        // A pause of the whole machine may look like a straggler to a probe, but hardly to three.
        assertThat(IntStream.range(0, 3)).anySatisfy(attempt -> {
            try (Training<FactorizationMachine> training =
                    start(TrainingPlan.auto(4, BATCH).epochs(5))) {
                assertThat(training.stragglerPlan()
                                .orElseThrow()
                                .chosen()
                                .recipe()
                                .copies())
                        .isEqualTo(1);
            }
        });
    }

    @Test
    void aRunOfUnderTenStepsIsNotProbed() {
        try (Training<FactorizationMachine> training = start(TrainingPlan.auto(4, 3 * BATCH))) {
            assertThat(training.stragglerPlan().orElseThrow())
                    .hasToString("Chose wait_all. A run of 7 steps is too short to probe, which takes 10.");
            assertThat(training.step().responders()).hasSize(4);
        }
    }

    @Test
    void aResumedRunKeepsItsChoiceThoughTheWorkersHaveChanged(@TempDir Path folder) {
        Path file = folder.resolve("checkpoint");
        Training<FactorizationMachine> first =
                start(TrainingPlan.auto(4, BATCH).policy(ONE_DEAD).checkpoint(file, 100));
        StragglerPlan chosen = first.stragglerPlan().orElseThrow();
        predictions(first);

        Training<FactorizationMachine> resumed =
                start(TrainingPlan.auto(6, BATCH).epochs(2).checkpoint(file, 100));
        StragglerPlan kept = resumed.stragglerPlan().orElseThrow();
        assertThat(kept.chosen()).usingRecursiveComparison().isEqualTo(chosen.chosen());
        assertThat(kept.probing()).isZero();
        assertThat(resumed.remainingSteps()).isEqualTo(20);
        double[] unbroken =
                predictions(start(TrainingPlan.builder(chosen.code(), BATCH).epochs(2)));
        assertThat(predictions(resumed)).containsExactly(unbroken, within(1e-6));

        assertThatIllegalArgumentException()
                .isThrownBy(() ->
                        start(TrainingPlan.auto(4, BATCH).epochs(2).seed(1).checkpoint(file, 100)))
                .withMessageContaining("is the checkpoint of a run with");
    }

    @Test
    void aRunThatNamedItsCodeResumesWithAnOpenOneOfAsManyParts(@TempDir Path folder) {
        Path file = folder.resolve("checkpoint");
        predictions(start(TrainingPlan.builder(GradientCodes.waitAll(4), BATCH).checkpoint(file, 100)));
        Training<FactorizationMachine> resumed =
                start(TrainingPlan.auto(4, BATCH).policy(ONE_DEAD).epochs(2).checkpoint(file, 100));
        assertThat(resumed.finish()).hasSize(20);
        resumed.model().close();
    }

    @Test
    void progressKeepsSpeedsAndARelaunchAndIsOfVersion1WithoutAChoice() {
        CodeRecipe code = CodeRecipe.flat(CodeRecipe.Scheme.CYCLIC, 3, 1, new double[] {1, 2.5e-9, 0.3}, 2);
        Candidate choice = new Candidate(code, new Relaunch(0.125, true), 0.5, 1.25);
        Progress progress = Progress.start(0, new DataFingerprint(9, new long[2]), 4, true, 0);
        assertThat(Progress.choiceIn(progress.line(Optional.of(choice))).orElseThrow())
                .usingRecursiveComparison()
                .isEqualTo(choice);
        assertThat(progress.line(Optional.empty())).startsWith("version=1 step=0 origin=0 examples=9 parts=2 ");
    }
}
