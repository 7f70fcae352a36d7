package io.mxbridge.spark.training;

import io.mxbridge.dl4j.internal.Layers;
import java.util.Collection;
import java.util.List;
import org.deeplearning4j.nn.api.Layer;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.api.Trainable;
import org.deeplearning4j.nn.conf.BackpropType;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.nn.updater.BaseMultiLayerUpdater;
import org.deeplearning4j.optimize.api.TrainingListener;
import org.nd4j.linalg.dataset.api.MultiDataSet;

/** What DL4J's two kinds of network both do, under different names, beyond what their {@code Blueprint} covers. */
sealed interface Network<M extends Model> {
    static Network<?> of(Model model) {
        return model instanceof ComputationGraph graph ? new Graph(graph) : new Stack((MultiLayerNetwork) model);
    }

    M model();

    List<NeuralNetConfiguration> layers();

    BackpropType backpropType();

    Collection<TrainingListener> listeners();

    BaseMultiLayerUpdater<?> updater();

    /** What a layer is called in the names of gradients. */
    String nameOf(Trainable layer);

    double penalty();

    void setScore(double score);

    /** Leaves the summed gradients of a batch in the model's gradient view, and its score in the model. */
    void differentiate(MultiDataSet batch);

    record Stack(MultiLayerNetwork model) implements Network<MultiLayerNetwork> {
        public Stack {
            model.init();
        }

        @Override
        public List<NeuralNetConfiguration> layers() {
            return Layers.of(model.getLayerWiseConfigurations());
        }

        @Override
        public BackpropType backpropType() {
            return model.getLayerWiseConfigurations().getBackpropType();
        }

        @Override
        public Collection<TrainingListener> listeners() {
            return model.getListeners();
        }

        @Override
        public BaseMultiLayerUpdater<?> updater() {
            return (BaseMultiLayerUpdater<?>) model.getUpdater();
        }

        @Override
        public String nameOf(Trainable layer) {
            return Integer.toString(((Layer) layer).getIndex());
        }

        @Override
        public double penalty() {
            return model.calcRegularizationScore(true);
        }

        @Override
        public void setScore(double score) {
            model.setScore(score);
        }

        @Override
        public void differentiate(MultiDataSet batch) {
            model.setInput(batch.getFeatures(0));
            model.setLabels(batch.getLabels(0));
            model.setLayerMaskArrays(batch.getFeaturesMaskArray(0), batch.getLabelsMaskArray(0));
            model.computeGradientAndScore();
            model.clearLayerMaskArrays();
            model.clearLayersStates();
        }
    }

    record Graph(ComputationGraph model) implements Network<ComputationGraph> {
        public Graph {
            model.init();
        }

        @Override
        public List<NeuralNetConfiguration> layers() {
            return Layers.of(model.getConfiguration());
        }

        @Override
        public BackpropType backpropType() {
            return model.getConfiguration().getBackpropType();
        }

        @Override
        public Collection<TrainingListener> listeners() {
            return model.getListeners();
        }

        @Override
        public BaseMultiLayerUpdater<?> updater() {
            return model.getUpdater();
        }

        @Override
        public String nameOf(Trainable layer) {
            return layer.getConfig().getLayerName();
        }

        @Override
        public double penalty() {
            return model.calcRegularizationScore(true);
        }

        @Override
        public void setScore(double score) {
            model.setScore(score);
        }

        @Override
        public void differentiate(MultiDataSet batch) {
            model.setInputs(batch.getFeatures());
            model.setLabels(batch.getLabels());
            model.setLayerMaskArrays(batch.getFeaturesMaskArrays(), batch.getLabelsMaskArrays());
            model.computeGradientAndScore();
            model.clearLayerMaskArrays();
            model.clearLayersStates();
        }
    }
}
