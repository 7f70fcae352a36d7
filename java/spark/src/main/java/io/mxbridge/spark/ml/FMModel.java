package io.mxbridge.spark.ml;

import io.mxbridge.internal.shard.Shard;
import io.mxbridge.model.FactorizationMachine;
import io.mxbridge.model.internal.schema.Field;
import io.mxbridge.spark.ml.internal.score.Scoring;
import io.mxbridge.spark.ml.internal.store.ShardedModel;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import org.apache.spark.ml.Model;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.util.MLWritable;
import org.apache.spark.ml.util.MLWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/**
 * A trained factorization machine, whose weights lie on the cluster: in the application's checkpoint folder if it has
 * one, and otherwise on the disks of two executors for each shard.
 *
 * @param <M> its own class
 */
public abstract class FMModel<M extends FMModel<M>> extends Model<M> implements FMParams<M>, MLWritable {
    private static final long serialVersionUID = 1L;

    private final String uid;
    /** Shared with the model's copies. */
    private Scoring scoring;

    FMModel(String uid) {
        this.uid = uid;
        ParamValues.setDefaults(this);
    }

    @Override
    public String uid() {
        return uid;
    }

    /** The number of keys that have weights. */
    public long numKeys() {
        return shards().keys();
    }

    /** The size of the weights and their optimizers' state, as they are saved. */
    public long sizeInBytes() {
        return shards().bytes();
    }

    /** The mean log loss or squared error in each epoch of the last fit, of each row just before it was learned. */
    public double[] trainingLosses() {
        return TrainingNotes.losses(shards().header());
    }

    /** Gathers the whole model off the driver's heap. The caller closes it, and can save it for {@code mxbridge predict}. */
    public FactorizationMachine toLocal() throws IOException {
        return new FactorizationMachine(shards().open(new Shard(0, 1)));
    }

    /**
     * Removes the weights from the cluster, for this model and its copies. Those on executors also go by themselves, some
     * time after the last reference to them.
     */
    public void destroy() {
        shards().store().delete();
    }

    @Override
    public StructType transformSchema(StructType schema) {
        FeatureChoice.requireColumns(schema, fieldNames());
        return new OutputColumns(this).addTo(schema);
    }

    @Override
    public Dataset<Row> transform(Dataset<?> data) {
        transformSchema(data.schema());
        String raw = "mxbridge_" + UUID.randomUUID().toString().replace("-", "");
        Dataset<Row> scored = shards().bytes() <= getMaxBroadcastBytes()
                ? scoring.byBroadcast(data.toDF(), raw)
                : scoring.byJoin(data.toDF(), raw, getNumShards());
        return new OutputColumns(this)
                .replace(scored, raw, shards().header().schema().label());
    }

    @Override
    public M copy(ParamMap extra) {
        FMModel<M> copy = this.<M>defaultCopy(extra);
        copy.scoring = scoring;
        return copy.setParent(parent());
    }

    @Override
    public MLWriter write() {
        return new StageWriter(this);
    }

    @Override
    public String toString() {
        return getClass().getSimpleName() + ": uid=" + uid
                + (scoring == null ? "" : ", factors=" + getFactors() + ", numKeys=" + numKeys());
    }

    ShardedModel shards() {
        if (scoring == null) {
            throw new IllegalStateException("this model has no weights: get one from fit or load");
        }
        return scoring.model();
    }

    /** Takes its weights, and the params that follow from them. */
    M holding(ShardedModel shards) {
        boolean classifies = shards.header().schema().label().binary();
        if (classifies != this instanceof FMClassificationModel) {
            shards.store().delete();
            throw new IllegalArgumentException("it is a " + (classifies ? "classifier" : "regressor")
                    + ": load it with " + (classifies ? "FMClassificationModel" : "FMRegressionModel"));
        }
        scoring = new Scoring(shards);
        setFeatureCols(fieldNames().toArray(String[]::new));
        return setFactors(shards.header().settings().factors());
    }

    private List<String> fieldNames() {
        return shards().header().schema().fields().stream().map(Field::name).toList();
    }
}
