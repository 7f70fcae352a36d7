package io.mxbridge.model.internal;

import static java.util.stream.Collectors.toMap;

import io.mxbridge.internal.JsonValue;
import io.mxbridge.internal.checkpoint.CheckpointReader;
import io.mxbridge.internal.checkpoint.Deltas;
import io.mxbridge.internal.checkpoint.Json;
import io.mxbridge.internal.checkpoint.SaveKind;
import io.mxbridge.internal.shard.Shard;
import io.mxbridge.internal.shard.ShardLoad;
import io.mxbridge.internal.table.TableEngine;
import io.mxbridge.internal.table.rows.TableSettings;
import io.mxbridge.model.internal.batch.Batch;
import io.mxbridge.model.internal.batch.BatchGatherer;
import io.mxbridge.model.internal.batch.Formula;
import io.mxbridge.model.internal.batch.Predictor;
import io.mxbridge.model.internal.batch.SparseRows;
import io.mxbridge.model.internal.exchange.Residuals;
import io.mxbridge.model.internal.schema.Schema;
import io.mxbridge.model.internal.schema.StoredModel;
import io.mxbridge.table.Checkpoint;
import io.mxbridge.table.EmbeddingTable;
import io.mxbridge.table.Initializer;
import io.mxbridge.table.InvalidFileException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntUnaryOperator;
import org.nd4j.shade.jackson.databind.JsonNode;
import org.nd4j.shade.jackson.databind.node.JsonNodeFactory;
import org.nd4j.shade.jackson.databind.node.ObjectNode;

/**
 * A factorization machine's weights: a table {@code linear} and, if it has any, a table {@code factors}.
 *
 * <p>A step is {@link #rows}, {@link Objective#sums} and {@link #apply}, of which the second can run in another
 * process. {@link #learn} does all three here. Where the keys are split, each shard is an engine
 * of its own and takes a {@link ShardStep}. Steps and saves take turns, and scoring runs beside them.
 */
public final class ModelEngine implements Predictor, AutoCloseable {
    private static final String MODEL = StoredModel.ENTRY;
    private static final List<String> TABLE_NAMES = List.of("linear", "factors");
    private static final String HISTORY = "history";

    private final List<EmbeddingTable> tables;
    private final ModelTables group;
    private final Map<String, String> notes = new ConcurrentHashMap<>();
    private volatile ModelSettings settings;
    private volatile BatchGatherer gatherer;
    private StepLimiter limiter;
    /** Null if the model's file had none. Its scales then stay as they are, and every row counts in full. */
    private TrainingHistory history;

    private volatile Schema schema;
    private volatile Objective objective;
    private float[] stepRows = {};
    private float[] stepGradients = {};

    /** An untrained machine. */
    public ModelEngine(Schema schema, ModelSettings settings) {
        this(schema, settings, emptyTables(settings, schema.width()), new TrainingHistory(schema));
    }

    private ModelEngine(Schema schema, ModelSettings settings, List<EmbeddingTable> tables, TrainingHistory history) {
        this.schema = schema;
        this.settings = settings;
        this.tables = tables;
        group = new ModelTables(tables);
        gatherer = new BatchGatherer(schema, settings.maxRows() == null ? Long.MAX_VALUE : settings.maxRows() / 2);
        this.history = history;
        limiter = new StepLimiter(schema, settings, tables);
        objective = ModelHeader.objective(schema, settings, history != null);
    }

    /** Reads what {@link #save} wrote, ready to score or to train on. */
    public static ModelEngine load(Path file) throws IOException {
        return takeOver(Checkpoint.load(file), file);
    }

    /** The same from a file that is already loaded, whose tables may have been given other rates. */
    public static ModelEngine takeOver(Checkpoint checkpoint, Path file) throws IOException {
        try {
            return restore(checkpoint);
        } catch (IllegalArgumentException e) {
            checkpoint.tables().values().forEach(EmbeddingTable::close);
            throw new InvalidFileException(file, "cannot be loaded as a model: " + e.getMessage());
        }
    }

    /**
     * Reads one shard of a model that was saved as any number of them.
     *
     * @param files one for each of those, of which only the ones that overlap the shard need exist
     * @param header what to take in place of the files' own, or null
     */
    public static ModelEngine loadShard(List<Path> files, Shard shard, ModelHeader header) throws IOException {
        Path first = files.get((int) ((long) shard.rank() * files.size() / shard.ranks()));
        ModelEngine engine;
        try (CheckpointReader reader = new CheckpointReader(first);
                ModelEngine saved = takeOver(Checkpoint.withoutKeys(reader), first)) {
            ModelHeader wanted = header == null ? saved.header() : header;
            engine = new ModelEngine(
                    wanted.schema(),
                    wanted.settings(),
                    emptyTables(wanted.settings(), wanted.schema().width()),
                    saved.history == null ? new TrainingHistory(wanted.schema()) : saved.history);
            engine.notes.putAll(wanted.notes());
        }
        try (ShardLoad load = new ShardLoad()) {
            load.read(
                    engine.tables.stream().collect(toMap(EmbeddingTable::name, EmbeddingTable::engine)), files, shard);
            load.commit();
            return engine;
        } catch (IOException | RuntimeException | Error e) {
            engine.close();
            throw e;
        }
    }

    public void save(Path file) throws IOException {
        save(file, SaveKind.FULL);
    }

    public synchronized void save(Path file, SaveKind kind) throws IOException {
        checkpoint().save(file, kind);
    }

    /** The tables themselves, with the header as it is now. They agree for as long as the caller holds this monitor. */
    public synchronized Checkpoint checkpoint() {
        Map<String, String> metadata = new LinkedHashMap<>(notes);
        metadata.put(MODEL, describe().toString());
        if (history != null) {
            metadata.put(HISTORY, history.toJson().toString());
        }
        return checkpoint(metadata);
    }

    /** Takes a delta's rows, and its knots, scales, history and notes. One that is refused changes nothing. */
    public synchronized void applyDelta(Path file) throws IOException {
        Map<String, String> metadata =
                Deltas.apply(checkpoint(Map.of()).engines(), file, stored -> restore(checkpoint(stored)));
        ModelEngine next = restore(checkpoint(metadata)); // over the same tables, which have the delta's rates by now
        settings = next.settings;
        gatherer = next.gatherer;
        limiter = next.limiter;
        history = next.history;
        schema = next.schema;
        objective = next.objective;
        notes.keySet().retainAll(next.notes.keySet());
        notes.putAll(next.notes);
    }

    /** For a machine that was loaded from a file that nobody keeps: see {@link TableEngine#standInFor}. */
    public void standInFor(ModelEngine later) {
        for (int at = 0; at < tables.size(); at++) {
            tables.get(at)
                    .engine()
                    .standInFor(later == null ? null : later.tables.get(at).engine());
        }
    }

    /** A machine that goes on from this one under other bounds. This one loses its surplus keys, and must be closed. */
    public synchronized ModelEngine bounded(int minCount, Long maxRows) {
        ModelSettings other = settings.bounded(minCount, maxRows);
        List<EmbeddingTable> copies = new ArrayList<>();
        for (EmbeddingTable empty : emptyTables(other, schema.width())) {
            try (empty) {
                TableSettings wanted = empty.engine().settings();
                TableEngine table = tables.get(copies.size()).engine();
                table.evict(
                        OptionalLong.empty(), OptionalLong.of(wanted.bounds().mostRows()));
                copies.add(new EmbeddingTable(table.copy(wanted)));
            }
        }
        ModelEngine machine = new ModelEngine(schema, other, List.copyOf(copies), history);
        machine.notes.putAll(notes);
        return machine;
    }

    @Override
    public Schema schema() {
        return schema;
    }

    @Override
    public Formula formula() {
        return objective.formula();
    }

    public ModelSettings settings() {
        return settings;
    }

    public Objective objective() {
        return objective;
    }

    /** All but the weights. Shards have no limit on their rows, since each would evict by itself. */
    public ModelHeader header() {
        return new ModelHeader(schema, settings.bounded(settings.minCount(), null), Map.copyOf(notes));
    }

    /** Makes the batches to {@link #learn} from. */
    public BatchGatherer gatherer() {
        return gatherer;
    }

    /** A trainer's own text, which is saved and loaded with the model. */
    public Map<String, String> notes() {
        return notes;
    }

    /** The number of steps taken. */
    public long step() {
        return tables.get(0).step();
    }

    /** The number of keys that have weights. */
    public long keys() {
        return tables.get(0).size();
    }

    @Override
    public boolean contains(long key) {
        return tables.get(0).contains(key);
    }

    /** The memory that the tables hold. */
    public long bytes() {
        return tables.stream().mapToLong(table -> table.stats().bytes()).sum();
    }

    /** What a file says of the model, apart from its tables. */
    public ObjectNode describe() {
        ObjectNode node = JsonNodeFactory.instance
                .objectNode()
                .put("type", StoredModel.TYPE)
                .put("version", schema.version());
        node.setAll(settings.numbers());
        schema.toJson().forEach(node::putPOJO);
        return node;
    }

    /** The rows of distinct keys, end to end. Those that are new are inserted. */
    public synchronized float[] rows(long[] keys) {
        return read(keys, keys.length, true);
    }

    /** The same, counting each key so many times towards its admission, and against its eviction. */
    public synchronized float[] rows(long[] keys, IntUnaryOperator occurrences) {
        float[] rows = new float[floats(keys.length)];
        try (ModelTables.Step step = group.begin(keys, keys.length)) {
            step.countAs(occurrences);
            step.read(true, rows);
        }
        return rows;
    }

    /** The same with nothing inserted or counted. */
    public synchronized float[] peek(long[] keys) {
        return peek(keys, keys.length);
    }

    @Override
    public float[] peek(long[] keys, int count) {
        return read(keys, count, false);
    }

    /** Takes one step, from the sums over {@code size} rows, for distinct keys and laid out as their {@link #rows}. */
    public synchronized void apply(long[] keys, BatchSums sums, int size) {
        float[] gradients = sums.gradients();
        if (gradients.length != floats(keys.length)) {
            throw new IllegalArgumentException(
                    keys.length + " keys need " + floats(keys.length) + " gradients, got " + gradients.length);
        }
        try (ModelTables.Step step = group.begin(keys, keys.length)) {
            if (objective.limited()) {
                BatchStatistics statistics = new BatchStatistics(sums.statistics(), keys);
                limiter.apply(step, gradients, limiter.damp(step, keys, gradients, statistics, history.rows(), keys()));
            } else {
                step.apply(gradients, table -> 1);
            }
        }
        if (history != null) {
            history.count(size);
        }
    }

    /**
     * Takes one step on a batch, and writes what each of its rows was predicted to be before it.
     *
     * @param firstPass false if the rows were learned before. They then count towards no key's admission, and move no knot
     */
    public synchronized void learn(Batch batch, double[] predictions, boolean firstPass) {
        batch.requireLabels();
        if (history != null) {
            Schema next = history.observe(batch, schema, firstPass);
            if (next != schema) {
                NewKnots.seed(schema, next, group, objective.width());
            }
            schema = next;
            objective = objective.withLabel(schema.label());
            batch.rescale(schema);
        }
        try (ShardStep step = begin(batch.features(), firstPass)) {
            Residuals residuals = objective.residuals(step.outputs(), objective.targets(batch), predictions);
            Optional<double[]> tally = step.learn(residuals, keys());
            while (tally.isPresent()) {
                tally = step.resume(tally.get()); // the only shard's numbers are their own sum
            }
        }
    }

    /** Starts a step on this shard's part of a batch, by reading its rows. The caller keeps other steps out until it ends. */
    public ShardStep begin(SparseRows features, boolean firstPass) {
        int floats = floats(features.distinct());
        if (stepRows.length < floats) {
            stepRows = new float[floats + floats / 8];
            stepGradients = new float[stepRows.length];
        }
        ModelTables.Step step = group.begin(features.keys(), features.distinct());
        try {
            if (settings.minCount() > 1) {
                int[] occurrences = firstPass ? features.occurrences() : new int[features.distinct()];
                step.countAs(key -> occurrences[key]);
            }
            step.read(true, stepRows);
            return new ShardStep(step, features, objective, limiter, history, stepRows, stepGradients);
        } catch (RuntimeException | Error e) {
            step.close();
            throw e;
        }
    }

    @Override
    public synchronized void close() {
        tables.forEach(EmbeddingTable::close);
    }

    private Checkpoint checkpoint(Map<String, String> metadata) {
        Map<String, EmbeddingTable> named = new LinkedHashMap<>();
        tables.forEach(table -> named.put(table.name(), table));
        return new Checkpoint(named, metadata);
    }

    private float[] read(long[] keys, int count, boolean train) {
        float[] rows = new float[floats(count)];
        try (ModelTables.Step step = group.begin(keys, count)) {
            step.read(train, rows);
        }
        return rows;
    }

    private int floats(int keys) {
        return formula().floats(keys);
    }

    private static List<EmbeddingTable> emptyTables(ModelSettings settings, int fields) {
        List<EmbeddingTable> tables = new ArrayList<>();
        tables.add(bounded(EmbeddingTable.builder(1, settings.optimizer()), settings, 0)
                .name(TABLE_NAMES.get(0))
                .initializer(Initializer.zeros())
                .paddingKeys(Schema.MISSING)
                .build());
        if (settings.factors() > 0) {
            tables.add(bounded(EmbeddingTable.builder(settings.factors(), settings.factorOptimizer()), settings, 1)
                    .name(TABLE_NAMES.get(1))
                    .initializer(Initializer.normal(0, settings.factorStddev(fields)))
                    .seed(settings.seed())
                    .paddingKeys(Schema.MISSING, Schema.BIAS)
                    .build());
        }
        return List.copyOf(tables);
    }

    /** The bias has no factors. With one row less, their table fills when the other does. */
    private static EmbeddingTable.Builder bounded(EmbeddingTable.Builder table, ModelSettings settings, int less) {
        table.accessThreshold(settings.minCount());
        return settings.maxRows() == null ? table : table.maxRows(settings.maxRows() - less);
    }

    private static ModelEngine restore(Checkpoint checkpoint) {
        if (!StoredModel.isIn(checkpoint.metadata())) {
            throw new IllegalArgumentException("it holds only tables, which load_tables and Checkpoint.load read");
        }
        List<EmbeddingTable> tables = List.copyOf(checkpoint.tables().values());
        StoredModel stored = StoredModel.from(
                checkpoint.metadata(), tables.stream().map(EmbeddingTable::dim).toList());
        JsonValue model = stored.json();
        Schema schema = stored.schema();
        String past = checkpoint.metadata().get(HISTORY);
        ModelSettings settings = new ModelSettings(
                stored.factors(),
                tables.get(0).optimizer(),
                tables.get(tables.size() - 1).optimizer(),
                model.required("l2").asDouble(),
                model.required("factor_l2").asDouble(),
                model.required("seed").asLong(),
                past != null
                        && model.path("open_rate").asBoolean()
                        && ModelSettings.hasDefaultRate(tables.get(0).optimizer()),
                past != null
                        && model.path("open_factor_rate").asBoolean()
                        && ModelSettings.hasDefaultRate(
                                tables.get(tables.size() - 1).optimizer()),
                model.path("min_count").asInt(1),
                model.has("max_rows") ? model.path("max_rows").asLong() : null);
        TrainingHistory history =
                past == null ? null : TrainingHistory.fromJson(Json.read(past, JsonNode.class), schema);
        ModelEngine machine = new ModelEngine(schema, settings, tables, history);
        machine.notes.putAll(checkpoint.metadata());
        machine.notes.remove(MODEL);
        machine.notes.remove(HISTORY);
        return machine;
    }
}
