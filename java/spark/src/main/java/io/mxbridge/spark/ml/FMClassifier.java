package io.mxbridge.spark.ml;

import org.apache.spark.ml.util.Identifiable;
import org.apache.spark.ml.util.MLReader;

/**
 * A factorization machine for two classes, which is logistic regression when it has no factors.
 *
 * <pre>{@code
 * FMClassificationModel model = new FMClassifier().setFactors(8).setNumShards(16).fit(rows);
 * }</pre>
 */
public final class FMClassifier extends FMEstimator<FMClassifier, FMClassificationModel>
        implements FMClassifierParams<FMClassifier> {
    private static final long serialVersionUID = 1L;

    /** Starts with the default params. */
    public FMClassifier() {
        this(Identifiable.randomUID("FMClassifier"));
    }

    /** The same, with a given id. */
    public FMClassifier(String uid) {
        super(uid);
    }

    /** Reads a saved estimator. */
    public static MLReader<FMClassifier> read() {
        return new StageReader<>(FMClassifier.class, FMClassifier::new);
    }

    /** Short for {@code read().load(path)}. */
    public static FMClassifier load(String path) {
        return read().load(path);
    }

    @Override
    FMClassificationModel emptyModel() {
        return new FMClassificationModel(uid());
    }

    @Override
    MLReader<FMClassificationModel> modelReader() {
        return FMClassificationModel.read();
    }
}
