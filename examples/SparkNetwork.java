import io.mxbridge.coding.GradientCodes;
import io.mxbridge.coding.runner.Delays;
import io.mxbridge.coding.runner.RoundPolicy;
import io.mxbridge.dl4j.MxUpdaters;
import io.mxbridge.optim.MxLazyAdam;
import io.mxbridge.spark.training.SparkTraining;
import io.mxbridge.spark.training.StepReport;
import io.mxbridge.spark.training.TrainingPlan;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.evaluation.classification.Evaluation;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;

/** Trains a DL4J network under spark-submit while one of its four workers is dead. docs/spark.md has the commands. */
public final class SparkNetwork {
    private SparkNetwork() {}

    public static void main(String[] arguments) {
        MultiLayerNetwork network = new MultiLayerNetwork(MxUpdaters.install(new NeuralNetConfiguration.Builder()
                .seed(1)
                .updater(new MxLazyAdam(0.1))
                .list()
                .layer(new DenseLayer.Builder()
                        .nIn(2)
                        .nOut(32)
                        .activation(Activation.RELU)
                        .build())
                .layer(new OutputLayer.Builder()
                        .nIn(32)
                        .nOut(2)
                        .activation(Activation.SOFTMAX)
                        .dropOut(0.9)
                        .build())
                .build()));
        TrainingPlan plan = TrainingPlan.builder(GradientCodes.fractional(4, 1), 400)
                .epochs(2)
                .policy(RoundPolicy.defaults().withDelays(Delays.of(Delays.DEAD, 2)))
                .checkpoint(Path.of("network.zip"), 10)
                .build();

        try (JavaSparkContext spark = new JavaSparkContext(new SparkConf())) {
            JavaRDD<DataSet> data = spark.parallelize(List.of(1, 2, 3, 4), 4).map(SparkNetwork::quadrants);
            for (StepReport step : SparkTraining.start(network, data, plan).finish()) {
                System.out.printf(
                        Locale.ROOT,
                        "step %2d: loss %.3f, from workers %s in %d ms%n",
                        step.step(),
                        step.loss(),
                        step.responders(),
                        step.waited().toMillis());
            }
        }

        DataSet fresh = quadrants(0);
        Evaluation evaluation = new Evaluation();
        evaluation.eval(fresh.getLabels(), network.output(fresh.getFeatures()));
        System.out.printf(Locale.ROOT, "accuracy on new points: %.3f%n", evaluation.accuracy());
    }

    /** Points in the plane, labelled by whether their coordinates have the same sign. */
    private static DataSet quadrants(int seed) {
        Random random = new Random(seed);
        float[][] points = new float[1000][];
        float[][] labels = new float[points.length][2];
        for (int row = 0; row < points.length; row++) {
            points[row] = new float[] {(float) random.nextGaussian(), (float) random.nextGaussian()};
            labels[row][points[row][0] * points[row][1] > 0 ? 1 : 0] = 1;
        }
        return new DataSet(Nd4j.createFromArray(points), Nd4j.createFromArray(labels));
    }
}
