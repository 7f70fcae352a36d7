package io.mxbridge.spark.internal.scoring;

import static org.assertj.core.api.Assertions.assertThat;

import io.mxbridge.internal.memory.Block;
import io.mxbridge.model.FactorizationMachine;
import io.mxbridge.spark.LocalCluster;
import io.mxbridge.spark.SparkScoring;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.function.Failable;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.apache.spark.SparkEnv;
import org.apache.spark.SparkFiles;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import scala.Function1;
import scala.collection.JavaConverters;
import scala.collection.Seq;

/** What scoring leaves on the driver and on executor processes. */
@Timeout(300)
@SuppressWarnings("serial") // as in ResidentData
class ShippedModelTest {
    private static final int USERS = 1500;

    @TempDir
    Path folder;

    private final Dataset<Row> users =
            LocalCluster.session().range(0, 8, 1, 8).selectExpr("cast(id as string) as user");

    @Test
    void modelsAreReleasedEverywhereUnlessADataFrameStillNeedsThem() throws Exception {
        Path file = folder.resolve("model");
        Usage before = usage();

        List<Double> expected = save(1, 1024, file); // more than one piece
        assertThat(Files.size(file)).isGreaterThan(8 << 20);
        Dataset<Row> held = SparkScoring.predict(file, users, "p");
        for (int seed = 2; seed < 8; seed++) {
            List<Double> own = save(seed, 64, file);
            assertThat(score(file)).isEqualTo(own);
        }
        Files.delete(file);
        System.gc();
        assertThat(predictions(held)).isEqualTo(expected);
        assertThat(usage().tables()).isGreaterThan(before.tables());
        assertThat(usage().stored()).isGreaterThan(before.stored() + (8 << 20));

        held = null;
        for (int tries = 0; tries < 60 && !usage().isBackTo(before); tries++) {
            System.gc();
            Thread.sleep(300);
        }
        assertThat(usage()).matches(after -> after.isBackTo(before), "back to " + before);
    }

    private List<Double> save(int seed, int factors, Path file) throws IOException {
        List<Map<String, Integer>> rows =
                IntStream.range(0, USERS).mapToObj(id -> Map.of("user", id)).toList();
        try (FactorizationMachine model = FactorizationMachine.builder()
                .numericLabel("y", 0, 1)
                .categorical("user")
                .factors(factors)
                .build()) {
            model.train(rows, Collections.nCopies(USERS, seed));
            model.save(file);
            return rows.stream().limit(8).map(model::predict).toList();
        }
    }

    private List<Double> score(Path file) throws IOException {
        return predictions(SparkScoring.predict(file, users, "p"));
    }

    private static List<Double> predictions(Dataset<Row> scored) {
        return scored.collectAsList().stream().map(row -> row.getDouble(1)).toList();
    }

    /** The most bytes that an executor has in tables, and that any process has in broadcasts and scratch files. */
    private record Usage(long tables, long stored) implements Serializable {
        /** The jobs that measure it leave a few small broadcasts themselves. */
        boolean isBackTo(Usage before) {
            return tables <= before.tables && stored < before.stored + (1 << 19);
        }

        Usage max(Usage other) {
            return new Usage(Math.max(tables, other.tables), Math.max(stored, other.stored));
        }
    }

    private static Usage usage() {
        return LocalCluster.context()
                .parallelize(Collections.nCopies(16, 0), 16)
                .map(ignored -> new Usage(Block.liveBytes(), storedBytes()))
                .reduce(Usage::max)
                .max(new Usage(0, storedBytes()));
    }

    private static long storedBytes() {
        BlockManager blocks = SparkEnv.get().blockManager();
        Function1<BlockId, Object> isBroadcast = BlockId::isBroadcast;
        // By name, since it returns another class of Seq in Spark 4.
        Seq<?> ids = (Seq<?>) Failable.call(() -> MethodUtils.invokeMethod(blocks, "getMatchingBlockIds", isBroadcast));
        long broadcasts = JavaConverters.seqAsJavaList(ids).stream()
                .map(BlockId.class::cast)
                .map(blocks::getStatus)
                .mapToLong(status -> status.isEmpty()
                        ? 0
                        : status.get().memSize() + status.get().diskSize())
                .sum();
        try (Stream<Path> files = Files.walk(Path.of(SparkFiles.getRootDirectory()))) {
            return broadcasts
                    + files.filter(each -> each.toString().endsWith(".model"))
                            .mapToLong(each -> each.toFile().length())
                            .sum();
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }
}
