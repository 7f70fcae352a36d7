package io.mxbridge.spark.ml;

import io.mxbridge.internal.Internal;
import java.util.List;
import org.apache.spark.ml.util.MLReader;

/** What an {@link FMClassifier} fits. It adds the columns of MLlib's classifiers. */
public final class FMClassificationModel extends FMModel<FMClassificationModel>
        implements FMClassifierParams<FMClassificationModel> {
    private static final long serialVersionUID = 1L;

    /** For Spark, which makes a model and then fills it. */
    @Internal
    public FMClassificationModel(String uid) {
        super(uid);
    }

    /** Reads a saved model, or the file of a local one. */
    public static MLReader<FMClassificationModel> read() {
        return new StageReader<>(FMClassificationModel.class, FMClassificationModel::new);
    }

    /** Short for {@code read().load(path)}. */
    public static FMClassificationModel load(String path) {
        return read().load(path);
    }

    /** The negative and the positive class. */
    public List<String> classes() {
        return shards().header().schema().label().classes();
    }
}
