package io.mxbridge.coding.runner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class WorkersTest {
    private static Workers<String> workers(RoundPolicy policy) {
        return Workers.onThreads(List.of("a", "b", "c", "d"), policy);
    }

    private static RoundPolicy delayed(Delays delays) {
        return RoundPolicy.defaults().withDelays(delays);
    }

    @Test
    void aRoundEndsWithoutItsDeadWorkers() {
        try (Workers<String> workers = workers(delayed(Delays.of(Delays.DEAD, 0, 2)))) {
            assertThat(workers.first(2, Worker::data).answers()).isEqualTo(Map.of(1, "b", 3, "d"));
            assertThat(workers.until(arrived -> arrived.get(3), Worker::data).answers())
                    .containsEntry(3, "d");
        }
    }

    @Test
    void aScheduleRepeatsAndASurveyIgnoresIt() {
        double dead = Delays.DEAD;
        try (Workers<String> workers = workers(delayed(Delays.schedule(new double[][] {{dead}, {0, dead}})))) {
            assertThat(workers.first(3, Worker::data).answers()).containsOnlyKeys(1, 2, 3);
            assertThat(workers.survey(Worker::data)).containsExactly("a", "b", "c", "d");
            assertThat(workers.first(3, Worker::data).answers()).containsOnlyKeys(0, 2, 3);
            assertThat(workers.first(3, Worker::data).answers()).containsOnlyKeys(1, 2, 3);
        }
    }

    @Test
    void theTasksThatWereNotNeededAreCancelled() throws InterruptedException {
        CountDownLatch started = new CountDownLatch(3);
        CountDownLatch cancelled = new CountDownLatch(3);
        try (Workers<String> workers = workers(RoundPolicy.defaults())) {
            workers.first(1, worker -> {
                if (worker.index() == 0) {
                    started.await();
                    return "";
                }
                started.countDown();
                while (!worker.isCancelled()) {
                    Thread.sleep(1);
                }
                cancelled.countDown();
                return "";
            });
            cancelled.await();
        }
    }

    @Test
    void aRelaunchRescuesASlowTask() {
        RoundPolicy policy = delayed(Delays.of(3600, 1)).withRelaunchAfter(Duration.ofMillis(20));
        try (Workers<String> workers = workers(policy)) {
            Round<String> round = workers.first(4, Worker::data);
            assertThat(round.answers().values()).containsExactly("a", "b", "c", "d");
            assertThat(round.relaunches()).isPositive();
            assertThat(round.waited()).isGreaterThanOrEqualTo(Duration.ofMillis(20));
        }
    }

    @Test
    void aRelaunchThatCancelsEndsTheFirstCopyAndCountsNoFailure() {
        AtomicInteger copies = new AtomicInteger();
        CountDownLatch firstEnded = new CountDownLatch(1);
        RoundPolicy policy =
                RoundPolicy.defaults().withRelaunchAfter(Duration.ofMillis(200)).withCancelOnRelaunch(true);
        try (Workers<String> workers = Workers.onThreads(List.of("a"), policy)) {
            Round<String> round = workers.first(1, worker -> {
                if (copies.incrementAndGet() == 1) {
                    awaitCancelling(worker, firstEnded);
                }
                firstEnded.await();
                Thread.sleep(50); // lets the first copy's exception arrive first
                return worker.data();
            });
            assertThat(round.relaunches()).isEqualTo(1);
            assertThat(copies).hasValue(2);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void theLosingCopyStopsWhileTheRoundGoesOn(int loser) {
        AtomicInteger copies = new AtomicInteger();
        CountDownLatch bothStarted = new CountDownLatch(2);
        CountDownLatch loserEnded = new CountDownLatch(1);
        RoundPolicy policy = RoundPolicy.defaults().withRelaunchAfter(Duration.ofMillis(20));
        try (Workers<String> workers = Workers.onThreads(List.of("a", "b"), policy)) {
            Round<String> round = workers.first(2, worker -> {
                if (worker.index() == 1) {
                    loserEnded.await();
                    return worker.data();
                }
                int copy = copies.incrementAndGet();
                bothStarted.countDown();
                bothStarted.await();
                if (copy == loser) {
                    awaitCancelling(worker, loserEnded);
                }
                return worker.data();
            });
            assertThat(round.answers().values()).containsExactly("a", "b");
            assertThat(copies).hasValue(2);
        }
    }

    private static void awaitCancelling(Worker<?> worker, CountDownLatch ended) throws InterruptedException {
        while (!worker.isCancelled()) {
            Thread.sleep(1);
        }
        ended.countDown();
        worker.stopIfCancelled();
    }

    @Test
    void theDeadlineNamesWhoIsMissing() {
        try (Workers<String> workers =
                workers(delayed(Delays.of(Delays.DEAD, 0, 1, 2, 3)).withDeadline(Duration.ofMillis(30)))) {
            assertThatThrownBy(() -> workers.first(1, Worker::data))
                    .isInstanceOf(DeadlineException.class)
                    .hasMessageContainingAll("only 0 of 4", "0.03 s", "{0, 1, 2, 3}", "raise the deadline");
        }
    }

    @Test
    void aTaskThatThrowsIsTriedAgain() {
        AtomicInteger failures = new AtomicInteger(2);
        try (Workers<String> workers = workers(RoundPolicy.defaults())) {
            Round<String> round = workers.first(4, worker -> {
                if (worker.index() == 2 && failures.getAndDecrement() > 0) {
                    throw new ArithmeticException("flaky");
                }
                return worker.data();
            });
            assertThat(round.answers()).hasSize(4);
            assertThat(round.relaunches()).isEqualTo(2);
        }
    }

    @Test
    void aTaskThatKeepsThrowingMattersOnlyIfItIsNeeded() {
        Task<String, Integer> task = worker -> 6 / worker.index();
        try (Workers<String> workers = workers(RoundPolicy.defaults())) {
            assertThat(workers.first(3, task).answers()).isEqualTo(Map.of(1, 6, 2, 3, 3, 2));
            assertThatIllegalStateException()
                    .isThrownBy(() -> workers.first(4, task))
                    .withMessageContaining("failed 3 times on workers {0}")
                    .withCauseInstanceOf(ArithmeticException.class);
        }
    }

    @Test
    void aConditionThatCannotHoldDoesNotWaitForTheDeadline() {
        try (Workers<String> workers = workers(RoundPolicy.defaults())) {
            assertThatIllegalStateException()
                    .isThrownBy(() -> workers.until(arrived -> false, Worker::data))
                    .withMessageContaining("all 4 workers answered");
        }
    }

    @Test
    void anInterruptEndsTheWait() {
        try (Workers<String> workers = workers(delayed(Delays.of(Delays.DEAD, 0)))) {
            Thread.currentThread().interrupt();
            assertThatThrownBy(() -> workers.first(4, Worker::data)).isInstanceOf(CancellationException.class);
            assertThat(Thread.interrupted()).isTrue();
        }
    }

    @Test
    void impossibleRequestsAreRefused() {
        Workers<String> workers = workers(RoundPolicy.defaults());
        assertThatIllegalArgumentException()
                .isThrownBy(() -> workers.first(5, Worker::data))
                .withMessage("k must be in [1, 4], the number of workers, got 5");
        workers.close();
        assertThatIllegalStateException().isThrownBy(() -> workers.first(1, Worker::data));
        assertThatIllegalArgumentException().isThrownBy(() -> Workers.onThreads(List.of(), RoundPolicy.defaults()));
        assertThatIllegalArgumentException().isThrownBy(() -> Delays.of(Double.NaN, 0));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> RoundPolicy.defaults().withDeadline(Duration.ZERO));
    }
}
