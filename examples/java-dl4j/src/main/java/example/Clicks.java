package example;

import io.mxbridge.dl4j.HashEmbeddingLayer;
import io.mxbridge.dl4j.MxNetworks;
import io.mxbridge.dl4j.MxUpdaters;
import io.mxbridge.optim.MxFtrl;
import io.mxbridge.optim.MxLazyAdam;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Random;
import org.deeplearning4j.nn.conf.MultiLayerConfiguration;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.evaluation.classification.Evaluation;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction;

/** Learns which generated users click on which ads, from their raw 64-bit ids alone. */
public final class Clicks {
    private static final Random RANDOM = new Random(1);
    private static final long[] USERS = RANDOM.longs(1000).toArray();
    private static final long[] ADS = RANDOM.longs(100).toArray();

    public static void main(String[] args) throws IOException {
        MultiLayerConfiguration conf = new NeuralNetConfiguration.Builder()
                .seed(1)
                .updater(MxFtrl.builder()
                        .learningRate(0.1)
                        .initialAccumulatorValue(1e-6)
                        .build())
                .list()
                .layer(new HashEmbeddingLayer.Builder()
                        .name("ids")
                        .nOut(8)
                        .updater(new MxLazyAdam(0.02))
                        .build())
                .layer(new DenseLayer.Builder()
                        .nOut(32)
                        .activation(Activation.RELU)
                        .build())
                .layer(new OutputLayer.Builder(LossFunction.XENT)
                        .nOut(1)
                        .activation(Activation.SIGMOID)
                        .build())
                .setInputType(InputType.feedForward(2))
                .build();
        MultiLayerNetwork net = new MultiLayerNetwork(MxUpdaters.install(conf));
        net.init();
        for (int step = 0; step < 300; step++) {
            net.fit(impressions(256));
        }

        Path zip = Files.createDirectories(Path.of("build")).resolve("clicks.zip");
        MxNetworks.save(net, zip);
        MultiLayerNetwork loaded = MxNetworks.load(zip, MultiLayerNetwork.class);

        DataSet test = impressions(2000);
        Evaluation evaluation = new Evaluation();
        evaluation.eval(test.getLabels(), loaded.output(test.getFeatures()));
        long rows = MxNetworks.tables(loaded).get("ids").size();
        System.out.printf(Locale.ROOT, "%d rows: accuracy %.3f%n", rows, evaluation.accuracy());
    }

    /** Users and ads are each of two kinds, and a user clicks on ads of the same kind. */
    private static DataSet impressions(int count) {
        long[][] ids = new long[count][];
        float[][] clicked = new float[count][];
        for (int i = 0; i < count; i++) {
            int user = RANDOM.nextInt(USERS.length);
            int ad = RANDOM.nextInt(ADS.length);
            ids[i] = new long[] {USERS[user], ADS[ad]};
            clicked[i] = new float[] {user % 2 == ad % 2 ? 1 : 0};
        }
        return new DataSet(Nd4j.createFromArray(ids), Nd4j.createFromArray(clicked));
    }
}
