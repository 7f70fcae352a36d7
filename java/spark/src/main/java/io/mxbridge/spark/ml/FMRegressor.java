package io.mxbridge.spark.ml;

import org.apache.spark.ml.util.Identifiable;
import org.apache.spark.ml.util.MLReader;

/**
 * A factorization machine with squared loss, which is linear regression when it has no factors.
 *
 * <pre>{@code
 * FMRegressionModel model = new FMRegressor().setFactors(8).setNumShards(16).fit(rows);
 * }</pre>
 */
public final class FMRegressor extends FMEstimator<FMRegressor, FMRegressionModel> {
    private static final long serialVersionUID = 1L;

    /** Starts with the default params. */
    public FMRegressor() {
        this(Identifiable.randomUID("FMRegressor"));
    }

    /** The same, with a given id. */
    public FMRegressor(String uid) {
        super(uid);
    }

    /** Reads a saved estimator. */
    public static MLReader<FMRegressor> read() {
        return new StageReader<>(FMRegressor.class, FMRegressor::new);
    }

    /** Short for {@code read().load(path)}. */
    public static FMRegressor load(String path) {
        return read().load(path);
    }

    @Override
    FMRegressionModel emptyModel() {
        return new FMRegressionModel(uid());
    }

    @Override
    MLReader<FMRegressionModel> modelReader() {
        return FMRegressionModel.read();
    }
}
