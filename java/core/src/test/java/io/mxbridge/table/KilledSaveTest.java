package io.mxbridge.table;

import static org.assertj.core.api.Assertions.assertThat;

import io.mxbridge.export.Exporter;
import io.mxbridge.optim.MxSgd;
import io.mxbridge.serve.Export;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/**
 * Kills a job that does little but write files, and that each time resumes from what the last one left. Each kill costs a
 * JVM's start, so {@code make soak-files} asks for more of them.
 */
class KilledSaveTest {
    private static final int ROWS = 50_000;
    private static final int DIM = 32;
    private static final int STEPS_PER_SAVE = 3;

    private enum Write {
        SAVE,
        DELTA,
        EXPORT
    }

    @Test
    void aKillLosesNothingThatWasReportedSaved(@TempDir Path folder) throws IOException, InterruptedException {
        Random random = new Random(0);
        for (int kill = 0; kill < Integer.getInteger("kills", 3); kill++) {
            Map<Write, Long> reported = killDuring(Write.values()[kill % Write.values().length], folder, random);
            long last = Math.max(reported.get(Write.SAVE), reported.get(Write.DELTA));
            try (EmbeddingTable table = resume(folder)) {
                assertThat(table.step()).isIn(last, last + 1);
                assertState(
                        table.step(),
                        table.size(),
                        keys -> table.lookup(Nd4j.createFromArray(keys), false)
                                .data()
                                .asFloat());
            }
            try (Export export = Export.open(folder.resolve("export"))) {
                long exported = reported.get(Write.EXPORT);
                assertThat(export.table().step()).isIn(exported, exported + STEPS_PER_SAVE);
                while (Files.exists(delta(folder, export.table().step() + 1))) {
                    export.applyDelta(delta(folder, export.table().step() + 1));
                }
                assertState(export.table().step(), export.table().size(), export.table()::lookup);
            }
        }
        try (EmbeddingTable table = resume(folder)) {
            table.saveDelta(delta(folder, table.step() + 1));
            table.save(folder.resolve("table"));
            Exporter.write(table, folder.resolve("export"), Precision.FP32);
        }
        try (Stream<Path> left = Files.list(folder)) {
            assertThat(left)
                    .as("the next write to a path removes the drafts that were abandoned for it")
                    .noneMatch(file -> file.toString().endsWith(".draft"));
        }
    }

    private static void assertState(long step, long size, Function<long[], float[]> lookup) {
        assertThat(size).isEqualTo(ROWS + 1);
        float[] expected = new float[ROWS / 2 * DIM];
        for (int parity = 0; parity < 2; parity++) {
            Arrays.fill(expected, (step + parity) / 2);
            assertThat(Arrays.mismatch(lookup.apply(half(parity)), expected)).isNegative();
        }
        assertThat(lookup.apply(new long[] {-step})).containsOnly(1);
    }

    /** Returns the last step that the job reported for each kind of file. */
    private static Map<Write, Long> killDuring(Write victim, Path folder, Random random)
            throws IOException, InterruptedException {
        Process job = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Job.class.getName(),
                        folder.toString())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        Map<Write, Long> reported = new EnumMap<>(Write.class);
        boolean killed = false;
        try (BufferedReader output = job.inputReader()) {
            for (String line; (line = output.readLine()) != null; ) {
                String[] words = line.split(" ");
                Write kind = Write.valueOf(words[1]);
                if (words[0].equals("wrote")) {
                    reported.put(kind, Long.parseLong(words[2]));
                } else if (!killed && kind == victim && reported.size() == Write.values().length) {
                    LockSupport.parkNanos((long) (random.nextDouble() * Long.parseLong(words[2])));
                    killed = job.toHandle().destroyForcibly();
                }
            }
        } finally {
            job.destroyForcibly().waitFor();
        }
        assertThat(killed).as("the job ran until it was killed").isTrue();
        return reported;
    }

    private static EmbeddingTable resume(Path folder) throws IOException {
        EmbeddingTable table = EmbeddingTable.load(folder.resolve("table"));
        while (Files.exists(delta(folder, table.step() + 1))) {
            table.applyDelta(delta(folder, table.step() + 1));
        }
        return table;
    }

    private static Path delta(Path folder, long step) {
        return folder.resolve(step + ".delta");
    }

    private static long[] half(long parity) {
        return LongStream.range(0, ROWS / 2).map(key -> 2 * key + parity).toArray();
    }

    /**
     * Step t adds 1 to the keys of its parity, and replaces the key 1 − t by −t. The job says what it begins to write, with
     * the time that this took before, and then the step that it wrote.
     */
    static final class Job {
        private static final Map<Write, Long> NANOS = new EnumMap<>(Write.class);

        private Job() {}

        public static void main(String[] arguments) throws IOException {
            Path folder = Path.of(arguments[0]);
            EmbeddingTable table = Files.exists(folder.resolve("table")) ? resume(folder) : start(folder);
            List<INDArray> halves = List.of(Nd4j.createFromArray(half(0)), Nd4j.createFromArray(half(1)));
            INDArray gradients = Nd4j.valueArrayOf(new long[] {ROWS / 2, DIM}, -1, DataType.FLOAT);
            for (long step = table.step() + 1; ; step++) {
                table.applyGradients(halves.get((int) step % 2), gradients);
                table.assign(Nd4j.createFromArray(-step), Nd4j.ones(DataType.FLOAT, 1, DIM));
                if (step > 1) {
                    table.remove(Nd4j.createFromArray(1 - step));
                }
                if (step % STEPS_PER_SAVE != 0) {
                    write(Write.DELTA, table, delta(folder, step));
                    continue;
                }
                write(Write.SAVE, table, folder.resolve("table"));
                write(Write.EXPORT, table, folder.resolve("export"));
                for (int back = 1; back < STEPS_PER_SAVE; back++) {
                    Files.deleteIfExists(delta(folder, step - back));
                }
            }
        }

        private static EmbeddingTable start(Path folder) throws IOException {
            EmbeddingTable table = EmbeddingTable.builder(DIM, new MxSgd(1))
                    .initializer(Initializer.zeros())
                    .build();
            table.save(folder.resolve("table"));
            return table;
        }

        private static void write(Write kind, EmbeddingTable table, Path file) throws IOException {
            System.out.println("begins " + kind + " " + NANOS.getOrDefault(kind, 0L));
            long start = System.nanoTime();
            switch (kind) {
                case SAVE -> table.save(file);
                case DELTA -> table.saveDelta(file);
                case EXPORT -> Exporter.write(table, file, Precision.FP32);
            }
            NANOS.put(kind, System.nanoTime() - start);
            System.out.println("wrote " + kind + " " + table.step());
        }
    }
}
