package io.mxbridge.bridge;

import io.mxbridge.internal.checkpoint.Json;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.memory.WorkspaceBlock;
import io.mxbridge.model.internal.Feeder;
import io.mxbridge.model.internal.Field;
import io.mxbridge.model.internal.Label;
import io.mxbridge.model.internal.Machine;
import io.mxbridge.model.internal.PlainLines;
import io.mxbridge.model.internal.Schema;
import io.mxbridge.model.internal.Settings;
import io.mxbridge.model.internal.TextColumn;
import io.mxbridge.optim.MxOptimizer;
import io.mxbridge.table.KeyHasher;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.nd4j.shade.jackson.databind.JsonNode;

/** The factorization machine, on rows that Python holds encoded as {@link Schema} describes. */
public final class ModelBridge {
    private static final String TRAINING = "training";
    private static final int CELLS_IN_A_TILE = 1 << 10;
    private static final int CELLS_SCORED_AT_ONCE = 1 << 14;

    private ModelBridge() {}

    /** Loads ND4J's backend and its JSON mapper, which takes a second that the first model would otherwise wait. */
    public static void prepare() {
        new WorkspaceBlock(1).close();
        Json.read("{}", JsonNode.class);
    }

    /** Each optimizer is an {@link MxOptimizer}, a name or null. */
    public static Settings settings(String numbers, Object optimizer, Object factorOptimizer) {
        JsonNode node = Json.read(numbers, JsonNode.class);
        return Settings.withDefaults(
                node.required("factors").asInt(),
                optimizer,
                factorOptimizer,
                orNull(node.required("learning_rate")),
                orNull(node.required("l2")),
                orNull(node.required("factor_l2")),
                node.required("seed").asLong());
    }

    /** The last entry of the first four arrays is the label's. */
    public static Machine create(
            String[] names, boolean[] numeric, double[] means, double[] stddevs, String[] classes, Settings settings) {
        int last = names.length - 1;
        List<Field> fields = new ArrayList<>();
        for (int at = 0; at < last; at++) {
            fields.add(numeric[at] ? Field.numeric(names[at], means[at], stddevs[at]) : Field.categorical(names[at]));
        }
        Label label = classes.length == 0
                ? Label.numeric(names[last], means[last], stddevs[last])
                : Label.binary(names[last], classes[0], classes[1], means[last]);
        return new Machine(new Schema(fields, label), settings);
    }

    public static Machine load(Path file) throws IOException {
        return Machine.load(file);
    }

    public static void save(Machine machine, String training, Path file) throws IOException {
        machine.notes().put(TRAINING, training);
        machine.save(file);
    }

    /** Of the linear weights, and of the factors. */
    public static MxOptimizer[] optimizers(Machine machine) {
        return new MxOptimizer[] {
            machine.settings().optimizer(), machine.settings().factorOptimizer()
        };
    }

    /** The model's metadata as JSON, with its step, its size and the note that {@link #save} took. */
    public static String describe(Machine machine) {
        return machine.describe()
                .put("step", machine.step())
                .put("keys", machine.keys())
                .put("table_bytes", machine.bytes())
                .set(TRAINING, Json.read(machine.notes().getOrDefault(TRAINING, "{}"), JsonNode.class))
                .toString();
    }

    public static boolean containsAny(Machine machine, long[] keys) {
        return Arrays.stream(keys).anyMatch(machine::contains);
    }

    public static KeyHasher[] hashers(String[] fields) {
        return Arrays.stream(fields).map(Schema::hasher).toArray(KeyHasher[]::new);
    }

    /** See {@link PlainLines#split}. */
    public static int split(long text, int size, int separator, int width, long bounds) {
        return PlainLines.split(text, size, (byte) separator, width, bounds);
    }

    /**
     * Writes the keys of columns of text into encoded rows.
     *
     * @param layouts nine longs for each column: its cell in a row, and the rest of a {@link TextColumn}
     */
    public static void writeKeys(KeyHasher[] hashers, long layouts, long cells, int rows, int width) {
        TextColumn[] columns = new TextColumn[hashers.length];
        long[] starts = new long[hashers.length];
        long[] of = new long[9];
        for (int at = 0; at < hashers.length; at++) {
            Memory.copy(layouts + (long) at * of.length * Long.BYTES, of);
            starts[at] = cells + of[0] * Long.BYTES;
            columns[at] =
                    new TextColumn(hashers[at], of[1], of[2], of[3] != 0, of[4], of[5], of[6], (int) of[7], of[8]);
        }
        // The rows of a tile stay in the cache while each column is written across them.
        int tile = Math.max(CELLS_IN_A_TILE / width, 16);
        for (int from = 0; from < rows; from += tile) {
            for (int at = 0; at < columns.length; at++) {
                columns[at].writeKeys(from, Math.min(from + tile, rows), starts[at], (long) width * Long.BYTES);
            }
        }
    }

    /** Takes a step for each batch of the rows listed in {@code order}. Writes their predictions, then their labels. */
    public static void learn(Machine machine, long cells, long order, int count, int batchSize, long out) {
        double[] predictions = new double[Math.min(batchSize, count)];
        Feeder.Rows rows = new Feeder.Rows(cells, count, at -> Memory.getLong(order + (long) at * Long.BYTES));
        machine.feeder().forEach(rows, batchSize, (batch, before) -> {
            machine.learn(batch, predictions);
            write(predictions, batch.size(), out, before);
            write(batch.labels(), batch.size(), out, (long) count + before);
        });
    }

    public static void predict(Machine machine, long cells, int count, long out) {
        int batchSize = Math.max(CELLS_SCORED_AT_ONCE / machine.schema().cells(), 1);
        Feeder feeder = new Feeder(machine.schema()); // its own, since scoring runs beside learning
        Feeder.Rows rows = new Feeder.Rows(cells, count, at -> at);
        feeder.forEach(rows, batchSize, (batch, before) -> write(machine.predict(batch), batch.size(), out, before));
    }

    private static void write(double[] predictions, int count, long out, long first) {
        for (int at = 0; at < count; at++) {
            Memory.putDouble(out + (first + at) * Double.BYTES, predictions[at]);
        }
    }

    private static Double orNull(JsonNode number) {
        return number.isNull() ? null : number.asDouble();
    }
}
