package io.mxbridge.coding.planner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.mxbridge.coding.planner.internal.Measurements;
import io.mxbridge.coding.runner.Delays;
import io.mxbridge.coding.runner.RoundPolicy;
import io.mxbridge.coding.runner.TimedRound;
import io.mxbridge.coding.runner.TimedRound.Timing;
import io.mxbridge.coding.runner.Workers;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(60)
class ProbeTest {
    /** Eight workers in ten rounds, whose timing may be null for no answer. */
    private static StragglerPlan decide(BiFunction<Integer, Integer, Timing> byRoundAndWorker) {
        Measurements seen = new Measurements(8);
        for (int round = 0; round < 10; round++) {
            Map<Integer, Timing> timings = new HashMap<>();
            for (int worker = 0; worker < 8; worker++) {
                int number = round;
                timings.computeIfAbsent(worker, key -> byRoundAndWorker.apply(number, key));
            }
            seen.add(new TimedRound(timings, 0.5));
        }
        return new Probe(1000, 0, candidate -> true).decide(seen, System.nanoTime());
    }

    private static Timing timing(double transit, double delay, double computing) {
        return new Timing(transit, delay + computing, computing);
    }

    @Test
    void theDriversQueueIsNoReasonForRedundancy() {
        StragglerPlan plan = decide((round, worker) -> timing(0.02 + 0.01 * worker, 0, 0.001));
        assertThat(plan.chosen()).hasToString("wait_all");
        assertThat(plan.seconds()).isCloseTo(0.091, within(1e-9));
        assertThat(plan.reason()).contains("late in 0 of 10 rounds", "does not call for redundancy");
    }

    @Test
    void norIsOnePause() {
        StragglerPlan plan = decide((round, worker) -> timing(round == 3 && worker == 5 ? 0.5 : 0.02, 0, 0.001));
        assertThat(plan.chosen()).hasToString("wait_all");
    }

    @Test
    void workersThatAreOftenLateAre() {
        StragglerPlan plan = decide((round, worker) -> timing(worker == round ? 0.4 : 0.02, 0, 0.01));
        assertThat(plan.chosen()).hasToString("fractional, s = 1");
        assertThat(plan.seconds()).isCloseTo(0.04, within(1e-9));
        assertThat(plan.reason()).contains("late in 8 of 10 rounds", "Waiting for all would take 0.334 s");
    }

    @Test
    void noRelaunchComesBeforeACodeWouldHaveEndedTheStep() {
        StragglerPlan plan =
                decide((round, worker) -> timing(0.02, worker == 1 ? 0.4 : 0.05 * ((round + worker) % 3), 0.01));
        double quickest = plan.candidates().stream()
                .filter(candidate -> !candidate.relaunch().happens())
                .findFirst()
                .orElseThrow()
                .seconds();
        assertThat(plan.candidates()).allMatch(candidate -> candidate.relaunch().after() >= quickest);
    }

    @Test
    void slowerMachinesGetLessData() {
        StragglerPlan plan = decide((round, worker) -> timing(0.02, 0, worker < 4 ? 0.1 : 0.3));
        assertThat(plan.chosen()).hasToString("wait_all, loads by speed");
        assertThat(plan.code().row(0).size()).isEqualTo(3 * plan.code().row(7).size());
        assertThat(plan.seconds()).isCloseTo(0.02 + 0.15, within(1e-3));
    }

    @Test
    void aWorkerThatIsSlowOnlyAtFirstKeepsItsShare() {
        StragglerPlan plan = decide((round, worker) -> timing(0.001, 0, worker == 0 && round < 6 ? 0.02 : 0.01));
        assertThat(plan.chosen()).hasToString("wait_all");
    }

    @Test
    void aDeadWorkerGetsNoDataWhereComputingIsDear() {
        StragglerPlan plan = decide((round, worker) -> worker == 2 ? null : timing(0.01, 0, 0.14));
        assertThat(plan.code().row(2).size()).isZero();
        assertThat(plan.seconds()).isCloseTo(0.01 + 0.16, within(1e-9));
        assertThat(plan.reason()).contains("Workers [2] answered none");
    }

    /** With no delay the count of rounds binds, and with a dead worker, whom each round waits for, the time does. */
    @ParameterizedTest
    @CsvSource({"0, 10", "0, 60", "Infinity, 100"})
    void probingTakesAtMostATenthOfTheRun(double delay, int steps) {
        AtomicInteger rounds = new AtomicInteger(-1);
        RoundPolicy policy = RoundPolicy.defaults().withDelays(Delays.of(delay, 1));
        try (Workers<String> workers = Workers.onThreads(List.of("a", "b", "c", "d"), policy)) {
            StragglerPlan plan = new Probe(steps, 0, candidate -> true)
                    .choose(
                            workers,
                            worker -> {
                                Thread.sleep(50);
                                return worker.index() == 0 ? rounds.incrementAndGet() : 0;
                            },
                            Duration.ZERO);
            assertThat(rounds.get()).isBetween(1, delay == 0 ? steps / 10 : 4);
            assertThat(plan.code().row(1).size() == 0).isEqualTo(delay > 0);
        }
    }
}
