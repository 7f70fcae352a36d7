package io.mxbridge.spark.ml;

import io.mxbridge.spark.ml.internal.store.ModelFolder;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.hadoop.fs.Path;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.util.DefaultParamsWriter;
import org.apache.spark.ml.util.MLWriter;

/** Saves params as Spark does. Beside them go a model's shards, or the model that an estimator is to go on from. */
final class StageWriter extends MLWriter {
    static final String INITIAL_MODEL = "initialModel";

    private final FMParams<?> stage;

    StageWriter(FMParams<?> stage) {
        this.stage = stage;
    }

    @Override
    public void saveImpl(String path) {
        FMParams<?> params = (FMParams<?>) stage.copy(ParamMap.empty());
        FMModel<?> initial = null;
        if (params instanceof FMEstimator<?, ?> estimator
                && ParamValues.<Object>given(estimator, estimator.initialModel(), null) instanceof FMModel<?> model) {
            initial = model;
            estimator.clear(estimator.initialModel());
        }
        try {
            new DefaultParamsWriter(params).session(sparkSession()).save(path);
            if (initial != null) {
                initial.write().session(sparkSession()).save(new Path(path, INITIAL_MODEL).toString());
            }
            if (stage instanceof FMModel<?> model) {
                new ModelFolder(sparkSession(), path).write(model.shards(), model.getNumShards());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
