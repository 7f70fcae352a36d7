package io.mxbridge.model.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.mxbridge.internal.shard.Shard;
import io.mxbridge.model.internal.batch.Batch;
import io.mxbridge.model.internal.batch.SparseRows;
import io.mxbridge.model.internal.exchange.Outputs;
import io.mxbridge.model.internal.exchange.Residuals;
import io.mxbridge.model.internal.schema.Field;
import io.mxbridge.model.internal.schema.Label;
import io.mxbridge.model.internal.schema.Schema;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ShardStepTest {
    private static final int ROWS = 50;

    @ParameterizedTest
    @CsvSource({
        "ftrl, 0, 3, 1, 0",
        "ftrl, 4, 3, 3, 0",
        "ftrl, 4, 40, 1, 2",
        "rowwise_adagrad, 2, 40, 2, 2",
        "lazy_adamw, 4, 3, 1, 0",
        "gradient_descent, 0, 3, 1, 1",
        "gradient_descent, 4, 3, 2, 1"
    })
    void shardsLearnWhatAWholeModelDoes(
            String optimizer, int factors, int categories, int minCount, int furtherSums, @TempDir Path folder)
            throws IOException {
        Schema schema = schema(categories);
        ModelSettings settings = ModelSettings.withDefaults(factors, optimizer, null, null, 0.01, null, 3)
                .bounded(minCount, null);
        for (int count : new int[] {1, 2, 5}) {
            Random random = new Random(0);
            List<ModelEngine> shards = Stream.generate(() -> new ModelEngine(schema, settings))
                    .limit(count)
                    .toList();
            try (ModelEngine whole = new ModelEngine(schema, settings)) {
                for (int step = 0; step < 12; step++) {
                    Batch batch = batch(schema, random);
                    whole.learn(batch, new double[ROWS], step < 8);
                    assertThat(learn(shards, batch, step < 8)).isEqualTo(furtherSums);
                    if (step == 5) {
                        shards = reshard(shards, count + 1, folder);
                    }
                }
                try (ModelEngine joined = reshard(shards, 1, folder).get(0)) {
                    Batch batch = batch(schema, random);
                    assertThat(joined.keys()).isEqualTo(whole.keys());
                    assertThat(joined.predict(batch)).containsExactly(whole.predict(batch), within(2e-6));
                }
            }
        }
    }

    /** Returns how many sums the step asked for, after that of the outputs. */
    private static int learn(List<ModelEngine> shards, Batch batch, boolean firstPass) {
        List<SparseRows> parts = batch.features().split(shards.size());
        List<ShardStep> steps = IntStream.range(0, shards.size())
                .mapToObj(at -> shards.get(at).begin(parts.get(at), firstPass))
                .toList();
        Outputs outputs = steps.get(0).outputs();
        steps.stream().skip(1).forEach(step -> outputs.add(step.outputs()));
        Objective objective = shards.get(0).header().objective();
        Residuals residuals = objective.residuals(outputs, objective.targets(batch), new double[ROWS]);
        long keys = shards.stream().mapToLong(ModelEngine::keys).sum();
        List<double[]> tallies = steps.stream()
                .flatMap(step -> step.learn(residuals, keys).stream())
                .toList();
        int sums = 0;
        for (; !tallies.isEmpty(); sums++) {
            double[] total = new double[tallies.get(0).length];
            tallies.forEach(tally -> Arrays.setAll(total, at -> total[at] + tally[at]));
            tallies =
                    steps.stream().flatMap(step -> step.resume(total).stream()).toList();
        }
        steps.forEach(ShardStep::close);
        return sums;
    }

    private static List<ModelEngine> reshard(List<ModelEngine> shards, int count, Path folder) throws IOException {
        List<Path> files = new ArrayList<>();
        for (ModelEngine shard : shards) {
            files.add(folder.resolve("shard " + files.size()));
            shard.save(files.get(files.size() - 1));
            shard.close();
        }
        List<ModelEngine> loaded = new ArrayList<>();
        for (int rank = 0; rank < count; rank++) {
            loaded.add(ModelEngine.loadShard(files, new Shard(rank, count), null));
        }
        return loaded;
    }

    private static Schema schema(int categories) {
        List<Field> fields = new ArrayList<>(List.of(new Field.Bag("tags", "|"), Field.line("price", 0, 1)));
        IntStream.range(0, categories).forEach(at -> fields.add(Field.categorical("c" + at)));
        return new Schema(fields, Label.binary("click", "0", "1", 0.4));
    }

    private static Batch batch(Schema schema, Random random) {
        List<long[]> rows = new ArrayList<>();
        for (int row = 0; row < ROWS; row++) {
            Object[] values = new Object[schema.fields().size()];
            int user = random.nextInt(30);
            Arrays.setAll(values, at -> random.nextInt(9) == 0 ? null : at % 2 == 0 ? user : random.nextInt(200));
            values[0] = random.ints(row % 4, 0, 12).boxed().toList();
            values[1] = random.nextGaussian();
            rows.add(schema.encode(values, user % 3 == 0 ? 1 : 0, 0.5 + row % 2));
        }
        return Batch.of(schema, rows);
    }
}
