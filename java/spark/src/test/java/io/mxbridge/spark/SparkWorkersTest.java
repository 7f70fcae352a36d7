package io.mxbridge.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mxbridge.coding.runner.DeadlineException;
import io.mxbridge.coding.runner.Delays;
import io.mxbridge.coding.runner.RoundPolicy;
import io.mxbridge.coding.runner.Task;
import io.mxbridge.coding.runner.Worker;
import io.mxbridge.coding.runner.Workers;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.util.LongAccumulator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(300)
class SparkWorkersTest {
    private static JavaRDD<Integer> numbers(int count) {
        return LocalCluster.context()
                .parallelize(IntStream.range(0, count).boxed().toList(), count);
    }

    private static RoundPolicy delayed(double seconds, int... workers) {
        return RoundPolicy.defaults().withDelays(Delays.of(seconds, workers));
    }

    @Test
    void neighboursLieInDifferentProcessesAndDataIsBuiltOnce() {
        LongAccumulator builds = LocalCluster.context().sc().longAccumulator();
        JavaRDD<Integer> data = numbers(8).map(number -> {
            builds.add(1);
            return number;
        });
        try (Workers<Integer> workers = SparkWorkers.of(data, RoundPolicy.defaults())) {
            assertThat(workers.survey(Worker::data)).containsExactly(0, 1, 2, 3, 4, 5, 6, 7);
            List<Long> processes =
                    workers.survey(worker -> ProcessHandle.current().pid());
            assertThat(processes).doesNotContain(ProcessHandle.current().pid());
            IntStream.range(1, 8).forEach(i -> assertThat(processes.get(i)).isNotEqualTo(processes.get(i - 1)));
        }
        assertThat(builds.value()).isEqualTo(8);
        assertThat(LocalCluster.context().getPersistentRDDs().values())
                .noneMatch(rdd -> "mxbridge workers".equals(rdd.name()));
    }

    @Test
    void cancelledTasksGiveBackTheirSlots() {
        try (Workers<Integer> workers = SparkWorkers.of(numbers(8), delayed(Delays.DEAD, 0, 1, 2, 3, 4, 5))) {
            for (int round = 0; round < 5; round++) {
                assertThat(workers.first(2, Worker::data).answers()).isEqualTo(Map.of(6, 6, 7, 7));
            }
        }
    }

    @Test
    void aRelaunchGoesToAnotherExecutor() {
        RoundPolicy policy = delayed(3600, 0).withRelaunchAfter(Duration.ofMillis(200));
        JavaRDD<String> homes = numbers(2).map(number -> SparkEnv.get().executorId());
        try (Workers<String> workers = SparkWorkers.of(homes, policy)) {
            assertThat(workers.first(
                                    2,
                                    worker ->
                                            worker.data().equals(SparkEnv.get().executorId()))
                            .answers())
                    .containsEntry(0, false);
        }
    }

    @Test
    void aRelaunchThatCancelsNeedsNoSpareSlot() {
        RoundPolicy policy = delayed(3600, 0, 1, 2, 3, 4, 5, 6, 7)
                .withRelaunchAfter(Duration.ofMillis(300))
                .withCancelOnRelaunch(true);
        try (Workers<Integer> workers = SparkWorkers.of(numbers(8), policy)) {
            assertThat(workers.first(8, Worker::data).relaunches()).isEqualTo(8);
        }
    }

    @Test
    void aLosingCopyStopsForGoodWhileItsJobGoesOn(@TempDir Path folder) throws IOException {
        String marks = folder.toString();
        RoundPolicy policy =
                RoundPolicy.defaults().withRelaunchAfter(Duration.ofSeconds(1)).withDeadline(Duration.ofSeconds(40));
        try (Workers<Integer> workers = SparkWorkers.of(numbers(2), policy)) {
            workers.first(2, worker -> {
                Path stopped = Path.of(marks, "stopped");
                if (worker.index() == 1) {
                    while (!Files.exists(stopped)) {
                        Thread.sleep(5);
                    }
                    Thread.sleep(500); // in which Spark could start the killed task again
                    return 1;
                }
                Files.createTempFile(Path.of(marks), "started", "");
                if (new File(marks, "first").createNewFile()) {
                    while (!worker.isCancelled()) {
                        Thread.sleep(5);
                    }
                    Files.createFile(stopped);
                }
                return 0;
            });
        }
        try (Stream<Path> files = Files.list(folder)) {
            assertThat(files.filter(file -> file.getFileName().toString().startsWith("started")))
                    .hasSize(2);
        }
    }

    @Test
    void aTaskThatKeepsThrowingDoesNotAbortTheOthers() {
        Task<Integer, Integer> task = worker -> 6 / worker.data();
        try (Workers<Integer> workers = SparkWorkers.of(numbers(4), RoundPolicy.defaults())) {
            assertThat(workers.first(3, task).answers()).isEqualTo(Map.of(1, 6, 2, 3, 3, 2));
            assertThatIllegalStateException()
                    .isThrownBy(() -> workers.first(4, task))
                    .withMessageContaining("by zero");
        }
    }

    @Test
    void tooFewAnswersEndAtTheDeadline() {
        RoundPolicy policy = delayed(Delays.DEAD, 1).withDeadline(Duration.ofMillis(300));
        try (Workers<Integer> workers = SparkWorkers.of(numbers(2), policy)) {
            assertThatThrownBy(() -> workers.first(2, Worker::data)).isInstanceOf(DeadlineException.class);
        }
    }

    @Test
    void aPartitionOfSeveralElementsIsRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> SparkWorkers.of(numbers(4).coalesce(2), RoundPolicy.defaults()))
                .withMessageStartingWith("each partition must hold one element");
    }
}
