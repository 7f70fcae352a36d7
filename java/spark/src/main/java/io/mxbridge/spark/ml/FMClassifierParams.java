package io.mxbridge.spark.ml;

import org.apache.spark.ml.param.DoubleParam;
import org.apache.spark.ml.param.Param;

/**
 * The further params of a classifier and its model.
 *
 * @param <T> the class that has them
 */
public interface FMClassifierParams<T> extends FMParams<T> {
    default Param<String> rawPredictionCol() {
        return new Param<>(uid(), "rawPredictionCol", "the column for the two classes' logits, or nothing");
    }

    default Param<String> probabilityCol() {
        return new Param<>(uid(), "probabilityCol", "the column for the two classes' probabilities, or nothing");
    }

    default DoubleParam threshold() {
        return new DoubleParam(
                uid(),
                "threshold",
                "the probability above which the positive class is predicted",
                new ParamRange("threshold", 0, 1));
    }

    default String getRawPredictionCol() {
        return getOrDefault(rawPredictionCol());
    }

    default String getProbabilityCol() {
        return getOrDefault(probabilityCol());
    }

    default double getThreshold() {
        return (double) getOrDefault(threshold());
    }

    default T setRawPredictionCol(String value) {
        return ParamValues.set(this, rawPredictionCol(), value);
    }

    default T setProbabilityCol(String value) {
        return ParamValues.set(this, probabilityCol(), value);
    }

    default T setThreshold(double value) {
        return ParamValues.set(this, threshold(), value);
    }
}
