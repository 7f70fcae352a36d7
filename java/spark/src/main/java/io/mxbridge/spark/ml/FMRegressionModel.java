package io.mxbridge.spark.ml;

import io.mxbridge.internal.Internal;
import org.apache.spark.ml.util.MLReader;

/** What an {@link FMRegressor} fits. */
public final class FMRegressionModel extends FMModel<FMRegressionModel> {
    private static final long serialVersionUID = 1L;

    /** For Spark, which makes a model and then fills it. */
    @Internal
    public FMRegressionModel(String uid) {
        super(uid);
    }

    /** Reads a saved model, or the file of a local one. */
    public static MLReader<FMRegressionModel> read() {
        return new StageReader<>(FMRegressionModel.class, FMRegressionModel::new);
    }

    /** Short for {@code read().load(path)}. */
    public static FMRegressionModel load(String path) {
        return read().load(path);
    }
}
