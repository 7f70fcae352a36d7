package io.mxbridge.table;

import static org.assertj.core.api.Assertions.assertThat;

import io.mxbridge.optim.MxSgd;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** Kills a process that does nothing but save. Each kill costs a JVM's start, so -Pkills=50 asks for more of them. */
class KilledSaveTest {
    private static final int ROWS = 50_000;
    private static final int DIM = 32;

    @Test
    void aKilledSaveLeavesTheOldOrTheNewCheckpoint(@TempDir Path folder) throws IOException, InterruptedException {
        Path file = folder.resolve("table");
        Random random = new Random(0);
        for (int kill = 0; kill < Integer.getInteger("kills", 5); kill++) {
            Process saver = new ProcessBuilder(
                            Path.of(System.getProperty("java.home"), "bin", "java")
                                    .toString(),
                            "-XX:TieredStopAtLevel=1",
                            "-XX:+UseSerialGC",
                            "-cp",
                            System.getProperty("java.class.path"),
                            Saver.class.getName(),
                            file.toString())
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start();
            long lastBegun;
            try (BufferedReader output = saver.inputReader()) {
                String[] first = output.readLine().split(" ");
                LockSupport.parkNanos((long) (random.nextDouble() * Long.parseLong(first[1])));
                saver.toHandle().destroyForcibly();
                saver.waitFor();
                lastBegun = Long.parseLong(output.lines().reduce(first[0], (earlier, line) -> line.split(" ")[0]));
            }
            try (EmbeddingTable table = EmbeddingTable.load(file)) {
                INDArray rows = table.lookup(table.keys(), false);
                assertThat(table.step()).isIn(lastBegun - 1, lastBegun);
                assertThat(rows.shape()).containsExactly(ROWS, DIM);
                assertThat(rows.minNumber().longValue())
                        .isEqualTo(rows.maxNumber().longValue())
                        .isEqualTo(table.step());
            }
        }
        EmbeddingTable.load(file).save(file);
        try (Stream<Path> left = Files.list(folder)) {
            assertThat(left).as("the next save removes abandoned drafts").containsExactly(file);
        }
    }

    /** Adds 1 to every weight and saves, for ever. Once warm, it announces each step, and how long a save takes. */
    static final class Saver {
        private Saver() {}

        public static void main(String[] arguments) throws IOException {
            EmbeddingTable table = EmbeddingTable.builder(DIM, new MxSgd(1))
                    .initializer(Initializer.zeros())
                    .build();
            Addresses all = table.addresses(
                    Nd4j.createFromArray(LongStream.range(0, ROWS).toArray()));
            INDArray gradients = Nd4j.valueArrayOf(new long[] {ROWS, DIM}, -1, DataType.FLOAT);
            for (long nanos = 0; ; ) {
                table.applyGradients(all, gradients);
                if (table.step() > 2) {
                    System.out.println(table.step() + " " + nanos);
                }
                long start = System.nanoTime();
                table.save(Path.of(arguments[0]));
                nanos = System.nanoTime() - start;
            }
        }
    }
}
