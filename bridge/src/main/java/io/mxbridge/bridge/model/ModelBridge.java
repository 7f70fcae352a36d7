package io.mxbridge.bridge.model;

import static io.mxbridge.bridge.model.PredictorBridge.TRAINING;

import io.mxbridge.export.Exporter;
import io.mxbridge.internal.JsonValue;
import io.mxbridge.internal.checkpoint.Json;
import io.mxbridge.internal.checkpoint.SaveKind;
import io.mxbridge.internal.export.ExportHeader;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.memory.WorkspaceBlock;
import io.mxbridge.model.FactorizationMachine;
import io.mxbridge.model.internal.ModelEngine;
import io.mxbridge.model.internal.ModelSettings;
import io.mxbridge.model.internal.batch.BatchGatherer;
import io.mxbridge.model.internal.schema.EncodedRows;
import io.mxbridge.model.internal.schema.Label;
import io.mxbridge.model.internal.schema.Schema;
import io.mxbridge.optim.MxOptimizer;
import io.mxbridge.table.Checkpoint;
import java.io.IOException;
import java.nio.file.Path;
import org.nd4j.shade.jackson.databind.JsonNode;

/** The factorization machine, on rows that Python holds encoded as {@link Schema} describes. */
public record ModelBridge(ModelEngine engine) implements AutoCloseable {
    /** Loads ND4J's backend and its JSON mapper, which takes a second that the first model would otherwise wait. */
    public static void prepare() {
        new WorkspaceBlock(1).close();
        Json.read("{}", JsonNode.class);
    }

    /**
     * An untrained model. The fields are a JSON list as a model's file has it. The label has a {@code name}, and a {@code mean}, {@code stddev} and mean {@code weight}. Each
     * optimizer is an {@link MxOptimizer}, a name or null.
     */
    public static ModelBridge create(
            String fields, String label, String[] classes, String numbers, Object optimizer, Object factorOptimizer) {
        JsonNode given = Json.read(numbers, JsonNode.class);
        ModelSettings settings = ModelSettings.withDefaults(
                        given.required("factors").asInt(),
                        optimizer,
                        factorOptimizer,
                        orNull(given.required("learning_rate")),
                        orNull(given.required("l2")),
                        orNull(given.required("factor_l2")),
                        given.required("seed").asLong())
                .bounded(
                        given.required("min_count").asInt(1),
                        given.hasNonNull("max_rows") ? given.get("max_rows").asLong() : null);
        JsonNode node = Json.read(label, JsonNode.class);
        String name = node.required("name").asText();
        double mean = node.required("mean").asDouble();
        Label made = classes.length == 0
                ? Label.numeric(name, mean, node.required("stddev").asDouble())
                : Label.binary(name, classes[0], classes[1], mean);
        return new ModelBridge(new ModelEngine(
                new Schema(
                        CellBridge.fields(fields),
                        made.weighted(node.required("weight").asDouble())),
                settings));
    }

    public static ModelBridge takeOver(Checkpoint checkpoint, Path file) throws IOException {
        return new ModelBridge(ModelEngine.takeOver(checkpoint, file));
    }

    /** The same fields, with their curves and vectors measured on these rows. */
    public static String fitted(String fields, long cells, long starts, long entries, int count) {
        Schema schema = new Schema(CellBridge.fields(fields), Label.numeric("", 0, 1));
        EncodedRows rows = new EncodedRows(schema.cells(), cells, starts, entries);
        return JsonValue.write(schema.fitted(count, rows::row).toJson().get("fields"));
    }

    /** Takes the name of a {@link SaveKind}. */
    public void save(String training, Path file, String kind) throws IOException {
        engine.notes().put(TRAINING, training);
        engine.save(file, SaveKind.valueOf(kind));
    }

    public void export(String training, Path file, String precision) throws IOException {
        engine.notes().put(TRAINING, training);
        Exporter.write(new FactorizationMachine(engine), file, ExportHeader.precision(precision));
    }

    public void applyDelta(Path file) throws IOException {
        engine.applyDelta(file);
    }

    /** See {@link ModelEngine#standInFor}. */
    public void standInFor(ModelBridge later) {
        engine.standInFor(later == null ? null : later.engine);
    }

    /** Of the linear weights, and of the factors. */
    public MxOptimizer[] optimizers() {
        return new MxOptimizer[] {
            engine.settings().optimizer(), engine.settings().factorOptimizer()
        };
    }

    /** See {@link ModelEngine#bounded}. A {@code maxRows} of 0 is no limit. */
    public ModelBridge bounded(int minCount, long maxRows) {
        return new ModelBridge(engine.bounded(minCount, maxRows == 0 ? null : maxRows));
    }

    /** See {@link ModelSettings#suitsLargeBatches}. */
    public boolean suitsLargeBatches() {
        return engine.settings().suitsLargeBatches(engine.schema().width());
    }

    /** The model's metadata as JSON, with its step, its size and the note that {@link #save} took. */
    public String describe() {
        return engine.describe()
                .put("step", engine.step())
                .put("keys", engine.keys())
                .put("table_bytes", engine.bytes())
                .set(TRAINING, Json.read(engine.notes().getOrDefault(TRAINING, "{}"), JsonNode.class))
                .toString();
    }

    public PredictorBridge predictor() {
        return new PredictorBridge(engine);
    }

    /** Takes a step for each batch of the rows listed in {@code order}, and writes their predictions. */
    public void learn(
            long cells, long starts, long entries, long order, int count, int batchSize, boolean firstPass, long out) {
        double[] predictions = new double[Math.min(batchSize, count)];
        BatchGatherer.Rows rows = new BatchGatherer.Rows(
                predictor().encoded(cells, starts, entries),
                count,
                at -> Memory.getLong(order + (long) at * Long.BYTES));
        engine.gatherer().forEach(rows, batchSize, (batch, before) -> {
            engine.learn(batch, predictions, firstPass);
            PredictorBridge.write(predictions, batch.size(), out, before);
        });
    }

    @Override
    public void close() {
        engine.close();
    }

    private static Double orNull(JsonNode number) {
        return number.isNull() ? null : number.asDouble();
    }
}
