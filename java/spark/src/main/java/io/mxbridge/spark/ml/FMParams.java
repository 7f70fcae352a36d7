package io.mxbridge.spark.ml;

import org.apache.spark.ml.param.DoubleParam;
import org.apache.spark.ml.param.IntParam;
import org.apache.spark.ml.param.LongParam;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.Params;
import org.apache.spark.ml.param.StringArrayParam;

/**
 * The params of the estimators and their models. {@link #explainParams()} describes each, with its default.
 *
 * <p>A model heeds only its output columns, {@link #maxBroadcastBytes()}, and {@link #numShards()}, which says how it is
 * split when it is next saved or scores rows. The others tell how it was trained.
 *
 * @param <T> the class that has them
 */
public interface FMParams<T> extends Params {
    default StringArrayParam featureCols() {
        return new StringArrayParam(
                this, "featureCols", "the columns to learn from. The default is all but the label and the weight");
    }

    default StringArrayParam numericCols() {
        return new StringArrayParam(
                this, "numericCols", "the features that are quantities, besides those that hold fractions");
    }

    default StringArrayParam categoricalCols() {
        return new StringArrayParam(
                this, "categoricalCols", "the features that are categories, even if they hold fractions");
    }

    default StringArrayParam multiCols() {
        return new StringArrayParam(this, "multiCols", "the text features that hold several values. Arrays always do");
    }

    default Param<String> multiSeparator() {
        return new Param<>(uid(), "multiSeparator", "what separates those values");
    }

    default Param<String> labelCol() {
        return new Param<>(uid(), "labelCol", "the column to predict");
    }

    default Param<String> weightCol() {
        return new Param<>(uid(), "weightCol", "the column of the rows' weights");
    }

    default Param<String> predictionCol() {
        return new Param<>(uid(), "predictionCol", "the column for the predictions, or nothing");
    }

    default IntParam factors() {
        return new IntParam(
                uid(),
                "factors",
                "the length of each feature's vector. 0 is linear",
                new ParamRange("factors", 0, 1024));
    }

    default Param<String> optimizer() {
        return new Param<>(uid(), "optimizer", "an optimizer's name, such as ftrl, or its JSON");
    }

    default Param<String> factorOptimizer() {
        return new Param<>(uid(), "factorOptimizer", "the same for the factors");
    }

    default DoubleParam learningRate() {
        return new DoubleParam(uid(), "learningRate", "the rate of optimizers that are named or left out");
    }

    default DoubleParam l2() {
        return new DoubleParam(uid(), "l2", "the penalty on a linear weight, each time that its feature occurs");
    }

    default DoubleParam factorL2() {
        return new DoubleParam(uid(), "factorL2", "the same for the factors");
    }

    default IntParam minCount() {
        return new IntParam(
                uid(),
                "minCount",
                "the rows in which a key must occur before it gets weights",
                new ParamRange("minCount", 1, Integer.MAX_VALUE));
    }

    default IntParam epochs() {
        return new IntParam(uid(), "epochs", "the passes over the rows", new ParamRange("epochs", 1, 1_000_000));
    }

    default IntParam batchSize() {
        return new IntParam(
                uid(),
                "batchSize",
                "the mean number of rows in a step. The default depends on the data",
                new ParamRange("batchSize", 1, 1 << 20));
    }

    default LongParam seed() {
        return new LongParam(uid(), "seed", "the seed of the batches and of the factors' start");
    }

    default IntParam numShards() {
        return new IntParam(
                uid(),
                "numShards",
                "the number of parts that the keys are split into",
                new ParamRange("numShards", 1, 1024));
    }

    default IntParam replicas() {
        return new IntParam(
                uid(),
                "replicas",
                "the copies of each shard in training. A step waits for the first",
                new ParamRange("replicas", 1, 8));
    }

    default IntParam checkpointInterval() {
        return new IntParam(
                uid(),
                "checkpointInterval",
                "the steps between two checkpoints",
                new ParamRange("checkpointInterval", 1, 10_000));
    }

    default LongParam maxBroadcastBytes() {
        return new LongParam(
                uid(), "maxBroadcastBytes", "the size up to which a model is sent whole to each executor for scoring");
    }

    default String[] getFeatureCols() {
        return getOrDefault(featureCols());
    }

    default String[] getNumericCols() {
        return getOrDefault(numericCols());
    }

    default String[] getCategoricalCols() {
        return getOrDefault(categoricalCols());
    }

    default String[] getMultiCols() {
        return getOrDefault(multiCols());
    }

    default String getMultiSeparator() {
        return getOrDefault(multiSeparator());
    }

    default String getLabelCol() {
        return getOrDefault(labelCol());
    }

    default String getWeightCol() {
        return getOrDefault(weightCol());
    }

    default String getPredictionCol() {
        return getOrDefault(predictionCol());
    }

    default int getFactors() {
        return (int) getOrDefault(factors());
    }

    default String getOptimizer() {
        return getOrDefault(optimizer());
    }

    default String getFactorOptimizer() {
        return getOrDefault(factorOptimizer());
    }

    default double getLearningRate() {
        return (double) getOrDefault(learningRate());
    }

    default double getL2() {
        return (double) getOrDefault(l2());
    }

    default double getFactorL2() {
        return (double) getOrDefault(factorL2());
    }

    default int getMinCount() {
        return (int) getOrDefault(minCount());
    }

    default int getEpochs() {
        return (int) getOrDefault(epochs());
    }

    default int getBatchSize() {
        return (int) getOrDefault(batchSize());
    }

    default long getSeed() {
        return (long) getOrDefault(seed());
    }

    default int getNumShards() {
        return (int) getOrDefault(numShards());
    }

    default int getReplicas() {
        return (int) getOrDefault(replicas());
    }

    default int getCheckpointInterval() {
        return (int) getOrDefault(checkpointInterval());
    }

    default long getMaxBroadcastBytes() {
        return (long) getOrDefault(maxBroadcastBytes());
    }

    default T setFeatureCols(String... value) {
        return ParamValues.set(this, featureCols(), value);
    }

    default T setNumericCols(String... value) {
        return ParamValues.set(this, numericCols(), value);
    }

    default T setCategoricalCols(String... value) {
        return ParamValues.set(this, categoricalCols(), value);
    }

    default T setMultiCols(String... value) {
        return ParamValues.set(this, multiCols(), value);
    }

    default T setMultiSeparator(String value) {
        return ParamValues.set(this, multiSeparator(), value);
    }

    default T setLabelCol(String value) {
        return ParamValues.set(this, labelCol(), value);
    }

    default T setWeightCol(String value) {
        return ParamValues.set(this, weightCol(), value);
    }

    default T setPredictionCol(String value) {
        return ParamValues.set(this, predictionCol(), value);
    }

    default T setFactors(int value) {
        return ParamValues.set(this, factors(), value);
    }

    default T setOptimizer(String value) {
        return ParamValues.set(this, optimizer(), value);
    }

    default T setFactorOptimizer(String value) {
        return ParamValues.set(this, factorOptimizer(), value);
    }

    default T setLearningRate(double value) {
        return ParamValues.set(this, learningRate(), value);
    }

    default T setL2(double value) {
        return ParamValues.set(this, l2(), value);
    }

    default T setFactorL2(double value) {
        return ParamValues.set(this, factorL2(), value);
    }

    default T setMinCount(int value) {
        return ParamValues.set(this, minCount(), value);
    }

    default T setEpochs(int value) {
        return ParamValues.set(this, epochs(), value);
    }

    default T setBatchSize(int value) {
        return ParamValues.set(this, batchSize(), value);
    }

    default T setSeed(long value) {
        return ParamValues.set(this, seed(), value);
    }

    default T setNumShards(int value) {
        return ParamValues.set(this, numShards(), value);
    }

    default T setReplicas(int value) {
        return ParamValues.set(this, replicas(), value);
    }

    default T setCheckpointInterval(int value) {
        return ParamValues.set(this, checkpointInterval(), value);
    }

    default T setMaxBroadcastBytes(long value) {
        return ParamValues.set(this, maxBroadcastBytes(), value);
    }
}
