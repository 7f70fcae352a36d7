package io.mxbridge.spark.ml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mxbridge.coding.runner.Delays;
import io.mxbridge.coding.runner.RoundPolicy;
import io.mxbridge.coding.runner.Task;
import io.mxbridge.coding.runner.Workers;
import io.mxbridge.optim.MxSgd;
import io.mxbridge.spark.LocalCluster;
import io.mxbridge.spark.SparkWorkers;
import io.mxbridge.spark.ml.internal.step.Schedule;
import io.mxbridge.spark.ml.internal.step.ShardCopies;
import io.mxbridge.table.DivergenceException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.FilterFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Each step counts once, whatever befalls its tasks. {@code make soak-spark-ml} kills an executor twenty times. */
@Timeout(3000)
class FaultsTest {
    private static final int KILLS = Integer.parseInt(System.getenv().getOrDefault("MXBRIDGE_KILLS", "1"));
    private static final int INTERVAL = 2;

    private static double[] undisturbed;

    private static FMRegressor estimator() {
        return Fits.regressor().setCheckpointInterval(INTERVAL);
    }

    @BeforeAll
    static void fitUndisturbed() {
        undisturbed = Fits.outcome(estimator().setCheckpointInterval(100), Fits.rows());
    }

    @Test
    void aKilledExecutorChangesNoBit(@TempDir Path folder) {
        long seed = KILLS > 1 ? System.nanoTime() : 0;
        Random random = new Random(seed);
        for (int kill = 0; kill < KILLS; kill++) {
            LocalCluster.context().setCheckpointDir(kill % 3 == 2 ? folder.toString() : null);
            long victim =
                    onEachExecutor(worker -> ProcessHandle.current().pid()).get(random.nextInt(2));
            ProcessHandle executor = ProcessHandle.of(victim).orElseThrow();
            // The first steps to the last checkpoint, or else the survey and the shuffles.
            int step = kill % 4 == 3 ? -1 : random.nextInt(6);
            int millis = random.nextInt(step < 0 ? 600 : 60);
            CompletableFuture<Void> reached = new CompletableFuture<>();
            CompletableFuture<Void> killed = reached.thenRunAsync(
                    executor::destroyForcibly, CompletableFuture.delayedExecutor(millis, TimeUnit.MILLISECONDS));
            FMRegressor estimator = estimator().setReplicas(1 + kill % 2);
            estimator.observe(RoundPolicy.defaults(), progress -> {
                if (progress.step() == step) {
                    reached.complete(null);
                }
            });
            if (step < 0) {
                reached.complete(null);
            }
            try {
                assertThat(Fits.outcome(estimator, Fits.rows()))
                        .as("kill %d of seed %d, %d ms after step %d", kill, seed, millis, step)
                        .containsExactly(undisturbed);
                assertThat(killed).isDone();
                executor.onExit().join();
            } finally {
                LocalCluster.context().setCheckpointDir(null);
            }
        }
    }

    @Test
    void tasksThatFailOnceOrRunTwiceChangeNoBitAndTheLogIsCut() {
        Dataset<Row> flaky = Fits.rows().filter((FilterFunction<Row>) row -> {
            if (TaskContext.getPartitionId() == 1 && TaskContext.get().attemptNumber() == 0) {
                throw new IllegalStateException("a task that fails once");
            }
            return true;
        });
        // A second attempt runs on the other executor, which has to rebuild the shard, while the first wakes up.
        Delays faults = (round, worker, attempt) -> {
            if (round == 4 && worker == 0 && attempt == 0) {
                throw new IllegalStateException("a task that fails once");
            }
            return round % 3 == 0 && worker == 1 && attempt == 0 ? 0.12 : 0;
        };
        List<Schedule.Progress> steps = new ArrayList<>();
        FMRegressor estimator = estimator();
        estimator.observe(
                RoundPolicy.defaults().withDelays(faults).withRelaunchAfter(Duration.ofMillis(100)), steps::add);

        assertThat(Fits.outcome(estimator, flaky)).containsExactly(undisturbed);
        assertThat(steps).extracting(Schedule.Progress::logged).containsExactly(1, 2, 1, 2, 1, 2);
    }

    @Test
    void replicasTakeOverFromEachOtherAcrossCheckpointsInAFolder(@TempDir Path folder) {
        Delays inTurns = (round, worker, attempt) -> (round / 4 + worker) % 2 == 0 ? Delays.DEAD : 0;
        FMRegressor estimator = estimator().setReplicas(2);
        estimator.observe(RoundPolicy.defaults().withDelays(inTurns), progress -> {});
        LocalCluster.context().setCheckpointDir(folder.toString());
        try {
            assertThat(Fits.outcome(estimator, Fits.rows())).containsExactly(undisturbed);
        } finally {
            LocalCluster.context().setCheckpointDir(null);
        }
        assertThat(folder.toFile().listFiles())
                .singleElement()
                .satisfies(own -> assertThat(own).isEmptyDirectory());
    }

    @Test
    void aFitThatIsCancelledOrFailsFreesWhatItHeld() throws InterruptedException {
        JavaSparkContext context = LocalCluster.context();
        Set<Integer> cached = context.getPersistentRDDs().keySet();
        FMRegressor interrupted = estimator();
        interrupted.observe(RoundPolicy.defaults(), progress -> {
            if (progress.step() == INTERVAL) {
                assertThat(onEachExecutor(worker -> ShardCopies.count())).doesNotContain(0);
                Thread.currentThread().interrupt();
            }
        });
        assertThatThrownBy(() -> interrupted.fit(Fits.rows())).isInstanceOf(CancellationException.class);
        assertThat(Thread.interrupted()).isTrue();

        FMRegressor cancelled = estimator();
        Delays stall = (round, worker, attempt) -> round == 1 && attempt == 0 ? Delays.DEAD : 0;
        cancelled.observe(
                RoundPolicy.defaults().withDelays(stall),
                progress -> CompletableFuture.delayedExecutor(300, TimeUnit.MILLISECONDS)
                        .execute(() -> context.cancelJobGroup("a cell")));
        context.setJobGroup("a cell", "a notebook's");
        assertThatThrownBy(() -> cancelled.fit(Fits.rows())).hasMessageContaining("cancelled job group a cell");
        context.clearJobGroup();

        assertThatThrownBy(() ->
                        estimator().setOptimizer(new MxSgd(10)).setEpochs(9).fit(Fits.rows()))
                .isInstanceOf(DivergenceException.class);

        assertThat(context.getPersistentRDDs().keySet()).isSubsetOf(cached);
        for (int wait = 0;
                wait < 100 && !onEachExecutor(worker -> ShardCopies.count()).equals(List.of(0, 0));
                wait++) {
            Thread.sleep(100);
        }
        assertThat(onEachExecutor(worker -> ShardCopies.count())).containsExactly(0, 0);
    }

    private static <R> List<R> onEachExecutor(Task<Integer, R> task) {
        try (Workers<Integer> workers = SparkWorkers.of(
                LocalCluster.context().parallelize(IntStream.range(0, 2).boxed().toList(), 2),
                RoundPolicy.defaults())) {
            return workers.survey(task);
        }
    }
}
