package io.mxbridge.spark.ml;

import io.mxbridge.coding.internal.Limits;
import io.mxbridge.coding.runner.RoundPolicy;
import io.mxbridge.internal.Internal;
import io.mxbridge.internal.checkpoint.Json;
import io.mxbridge.model.internal.ModelHeader;
import io.mxbridge.model.internal.ModelSettings;
import io.mxbridge.optim.MxOptimizer;
import io.mxbridge.spark.internal.dataframe.Survey;
import io.mxbridge.spark.ml.internal.data.BatchShuffle;
import io.mxbridge.spark.ml.internal.step.Schedule;
import io.mxbridge.spark.ml.internal.step.ShardedFit;
import io.mxbridge.spark.ml.internal.store.ShardedModel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.ml.Estimator;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.ml.util.MLWritable;
import org.apache.spark.ml.util.MLWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/**
 * Fits a factorization machine on a DataFrame's own columns, with each key's weights on one of the executors.
 *
 * @param <E> its own class
 * @param <M> that of its models
 */
public abstract class FMEstimator<E extends FMEstimator<E, M>, M extends FMModel<M>> extends Estimator<M>
        implements FMParams<E>, MLWritable {
    private static final long serialVersionUID = 1L;
    /** A step waits as any Spark job does. One that restores a large shard may take long. */
    private static final RoundPolicy PATIENT = RoundPolicy.defaults().withDeadline(Duration.ofDays(365));

    private final String uid;
    private transient RoundPolicy policy;
    private transient Consumer<Schedule.Progress> observer;

    FMEstimator(String uid) {
        this.uid = uid;
        ParamValues.setDefaults(this);
    }

    @Override
    public String uid() {
        return uid;
    }

    /** The model to go on from, which stays as it is. Its columns, scales and settings are kept, but for params that are set. */
    public Param<Object> initialModel() {
        return new Param<>(uid(), "initialModel", "a model to go on from, or the path of a saved or local one");
    }

    /** Goes on from a model. */
    public E setInitialModel(M model) {
        return ParamValues.set(this, initialModel(), model);
    }

    /** Goes on from a saved model, or from the file of a local one. */
    public E setInitialModel(String path) {
        return ParamValues.set(this, initialModel(), path);
    }

    /** Sets the optimizer, with its own rate. */
    public E setOptimizer(MxOptimizer value) {
        return setOptimizer(Json.write(value));
    }

    /** Sets the optimizer of the factors, with its own rate. */
    public E setFactorOptimizer(MxOptimizer value) {
        return setFactorOptimizer(Json.write(value));
    }

    @Override
    public M fit(Dataset<?> dataset) {
        transformSchema(dataset.schema());
        Dataset<Row> data = dataset.toDF();
        Object initial = ParamValues.given(this, initialModel(), null);
        if (initial instanceof String path) {
            M loaded = modelReader().session(data.sparkSession()).load(path);
            try {
                return goOn(loaded.shards(), data);
            } finally {
                loaded.destroy();
            }
        }
        if (initial == null) {
            return startAnew(data);
        }
        if (initial.getClass() != emptyModel().getClass()) {
            throw new IllegalArgumentException("initialModel must be an "
                    + emptyModel().getClass().getSimpleName() + " or the path of one, got " + initial);
        }
        return goOn(((FMModel<?>) initial).shards(), data);
    }

    @Override
    public StructType transformSchema(StructType schema) {
        if (getNumShards() * getReplicas() > Limits.MAX_WORKERS) {
            throw new IllegalArgumentException("numShards * replicas must be at most " + Limits.MAX_WORKERS + ", got "
                    + getNumShards() + " * " + getReplicas());
        }
        new FeatureChoice(this).check(schema);
        return new OutputColumns(this).addTo(schema);
    }

    @Override
    public E copy(ParamMap extra) {
        return this.<E>defaultCopy(extra);
    }

    @Override
    public MLWriter write() {
        return new StageWriter(this);
    }

    /** For tests: has fits wait in another way, which may inject delays, and report each step. */
    @Internal
    public void observe(RoundPolicy rules, Consumer<Schedule.Progress> onStep) {
        policy = rules;
        observer = onStep;
    }

    /** The same for benchmarks in Python. The list fills as steps are taken. */
    @Internal
    public List<Schedule.Progress> record(RoundPolicy rules) {
        List<Schedule.Progress> steps = new ArrayList<>();
        observe(rules, steps::add);
        return steps;
    }

    abstract M emptyModel();

    abstract MLReader<M> modelReader();

    private M startAnew(Dataset<Row> data) {
        ModelSettings settings = new SettingsChoice(this).fresh();
        Survey.Findings found = new FeatureChoice(this).survey(data);
        return train(ShardedModel.untrained(new ModelHeader(found.schema(), settings, Map.of())), data, found.rows());
    }

    private M goOn(ShardedModel earlier, Dataset<Row> data) {
        ModelHeader header = earlier.header();
        ModelSettings settings = new SettingsChoice(this).after(header.settings());
        long rows = new FeatureChoice(this).countFor(header.schema(), data);
        return train(earlier.with(new ModelHeader(header.schema(), settings, header.notes())), data, rows);
    }

    private M train(ShardedModel start, Dataset<Row> data, long rows) {
        ModelHeader header = start.header();
        JavaRDD<long[]> encoded = new FeatureChoice(this).encode(data, header.schema());
        int batchSize =
                new SettingsChoice(this).batchSize(rows, header.settings().factors());
        TrainingNotes notes = new TrainingNotes(getEpochs());
        Schedule schedule = new Schedule(
                getNumShards(),
                getReplicas(),
                getEpochs(),
                getCheckpointInterval(),
                policy == null ? PATIENT : policy,
                observer == null ? notes : notes.andThen(observer));
        BatchShuffle shuffle = BatchShuffle.of(encoded, rows, header.schema(), batchSize, getSeed());
        ShardedModel trained = ShardedFit.run(start, encoded, shuffle, schedule);
        return copyValues(emptyModel(), ParamMap.empty())
                .holding(trained.with(notes.addTo(header, data.columns(), rows, batchSize)))
                .setParent(this);
    }
}
