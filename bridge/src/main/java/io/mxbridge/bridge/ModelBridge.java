package io.mxbridge.bridge;

import io.mxbridge.internal.Ranges;
import io.mxbridge.internal.checkpoint.Json;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.model.internal.ArrowColumn;
import io.mxbridge.model.internal.Batch;
import io.mxbridge.model.internal.Field;
import io.mxbridge.model.internal.Label;
import io.mxbridge.model.internal.Machine;
import io.mxbridge.model.internal.Schema;
import io.mxbridge.model.internal.Settings;
import io.mxbridge.optim.MxOptimizer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.nd4j.shade.jackson.databind.JsonNode;

/** The factorization machine, on rows that Python holds encoded as {@link Schema} describes. */
public final class ModelBridge {
    private static final String TRAINING = "training";
    private static final int CELLS_IN_A_TILE = 1 << 13;

    private ModelBridge() {}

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

    /**
     * Writes the keys of columns of Arrow strings into encoded rows.
     *
     * @param layouts six longs for each name: its cell in a row, and then what an {@link ArrowColumn} takes
     */
    public static void writeKeys(String[] names, long layouts, long cells, int rows, int width) {
        ArrowColumn[] columns = new ArrowColumn[names.length];
        long[] starts = new long[names.length];
        long[] layout = new long[6];
        for (int at = 0; at < names.length; at++) {
            Memory.copy(layouts + (long) at * layout.length * Long.BYTES, layout);
            starts[at] = cells + layout[0] * Long.BYTES;
            columns[at] = new ArrowColumn(names[at], layout[1], layout[2], layout[3], layout[4], layout[5]);
        }
        // The rows of a tile stay in the cache while each column is written across them.
        int tile = Math.max(CELLS_IN_A_TILE / width, 16);
        for (int from = 0; from < rows; from += tile) {
            for (int at = 0; at < columns.length; at++) {
                columns[at].writeKeys(from, Math.min(from + tile, rows), starts[at], (long) width * Long.BYTES);
            }
        }
    }

    /** Takes a step for each batch of the {@code count} rows listed in {@code order}, and writes their predictions. */
    public static void learn(Machine machine, long cells, int rows, long order, int count, int batchSize, long out) {
        int width = machine.schema().cells();
        int capacity = Math.min(batchSize, count);
        Batch batch = new Batch(machine.schema(), capacity);
        long[] gathered = new long[capacity * width];
        double[] predictions = new double[capacity];
        for (int from = 0; from < count; from += capacity) {
            int size = Math.min(capacity, count - from);
            for (int at = 0; at < size; at++) {
                long row = Ranges.closed("a row", Memory.getLong(order + (long) (from + at) * Long.BYTES), 0, rows - 1);
                copyRow(cells, row, gathered, at, width);
            }
            batch.fill(gathered, size);
            machine.learn(batch, predictions);
            write(predictions, size, out, from);
        }
    }

    public static void predict(Machine machine, long cells, int rows, long out) {
        int width = machine.schema().cells();
        int capacity = Math.min(rows, Math.max(CELLS_IN_A_TILE / width, 1));
        Batch batch = new Batch(machine.schema(), capacity);
        long[] gathered = new long[capacity * width];
        for (int from = 0; from < rows; from += capacity) {
            int size = Math.min(capacity, rows - from);
            for (int at = 0; at < size; at++) {
                copyRow(cells, from + at, gathered, at, width);
            }
            batch.fill(gathered, size);
            write(machine.predict(batch), size, out, from);
        }
    }

    private static void copyRow(long cells, long row, long[] gathered, int at, int width) {
        for (int cell = 0; cell < width; cell++) {
            gathered[at * width + cell] = Memory.getLong(cells + (row * width + cell) * Long.BYTES);
        }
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
