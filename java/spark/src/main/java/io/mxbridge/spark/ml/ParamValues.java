package io.mxbridge.spark.ml;

import io.mxbridge.model.internal.schema.Field;
import org.apache.spark.ml.param.Param;

/** The params' defaults, and their values where there may be none. */
final class ParamValues {
    private ParamValues() {}

    /** The defaults of the model's own settings, such as its optimizer, are those of every other road. */
    static void setDefaults(FMParams<?> params) {
        params.setDefault(params.numericCols(), new String[0]);
        params.setDefault(params.categoricalCols(), new String[0]);
        params.setDefault(params.multiCols(), new String[0]);
        params.setDefault(params.multiSeparator(), Field.Bag.USUAL_SEPARATOR);
        params.setDefault(params.labelCol(), "label");
        params.setDefault(params.predictionCol(), "prediction");
        params.setDefault(params.factors(), 0);
        params.setDefault(params.minCount(), 1);
        params.setDefault(params.epochs(), 1);
        params.setDefault(params.seed(), 0L);
        params.setDefault(params.numShards(), 4);
        params.setDefault(params.replicas(), 1);
        params.setDefault(params.checkpointInterval(), 200);
        params.setDefault(params.maxBroadcastBytes(), 128L << 20);
        if (params instanceof FMClassifierParams<?> classifier) {
            params.setDefault(classifier.rawPredictionCol(), "rawPrediction");
            params.setDefault(classifier.probabilityCol(), "probability");
            params.setDefault(classifier.threshold(), 0.5);
        }
    }

    /** Sets a param, and returns its owner. */
    @SuppressWarnings("unchecked")
    static <T, V> T set(FMParams<T> params, Param<V> param, V value) {
        return (T) params.set(param, value);
    }

    /** What the user set, or else {@code otherwise}. */
    @SuppressWarnings("unchecked")
    static <V> V given(FMParams<?> params, Param<? super V> param, V otherwise) {
        return params.isSet(param) ? (V) params.getOrDefault(param) : otherwise;
    }
}
