package io.mxbridge.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.mxbridge.optim.MxOptimizer;
import java.util.List;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.spark.api.RDDTrainingApproach;
import org.deeplearning4j.spark.api.Repartition;
import org.deeplearning4j.spark.impl.multilayer.SparkDl4jMultiLayer;
import org.deeplearning4j.spark.impl.paramavg.ParameterAveragingTrainingMaster;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;

/** The updaters inside DL4J's own Spark training. */
@Timeout(300)
class ParameterAveragingTest {
    @ParameterizedTest
    @MethodSource("io.mxbridge.spark.Networks#optimizers")
    void executorsTakeTheStepsThatLocalCopiesWould(MxOptimizer optimizer) {
        List<DataSet> batches = Networks.data(64).batchBy(16);
        MultiLayerNetwork expected = Networks.classifier(Networks.settings(optimizer));
        SparkDl4jMultiLayer spark = new SparkDl4jMultiLayer(
                LocalCluster.context(),
                expected.clone(),
                master().saveUpdater(true).build());

        for (int epoch = 0; epoch < 2; epoch++) {
            spark.fit(LocalCluster.context().parallelize(batches, 2));
            average(expected, trained(expected, batches.subList(0, 2)), trained(expected, batches.subList(2, 4)));
        }

        assertThat(Networks.weights(spark.getNetwork())).containsExactly(Networks.weights(expected), within(1e-6));
    }

    @Test
    void dl4jDropsTheSlotsUnlessToldToSaveThem() {
        MultiLayerNetwork network = Networks.classifier(Networks.settings(Networks.ftrl()));
        INDArray fresh = network.getUpdater().getStateViewArray().dup();

        new SparkDl4jMultiLayer(LocalCluster.context(), network, master().build())
                .fit(LocalCluster.context().parallelize(Networks.data(64).batchBy(16), 2));

        assertThat(network.getIterationCount()).isEqualTo(2);
        assertThat(network.getUpdater().getStateViewArray().toDoubleVector()).containsExactly(fresh.toDoubleVector());
    }

    private static ParameterAveragingTrainingMaster.Builder master() {
        return new ParameterAveragingTrainingMaster.Builder(2, 16)
                .batchSizePerWorker(16)
                .averagingFrequency(2)
                .workerPrefetchNumBatches(0)
                .rddTrainingApproach(RDDTrainingApproach.Direct)
                .repartionData(Repartition.Never);
    }

    private static MultiLayerNetwork trained(MultiLayerNetwork start, List<DataSet> batches) {
        MultiLayerNetwork copy = start.clone();
        batches.forEach(copy::fit);
        return copy;
    }

    private static void average(MultiLayerNetwork into, MultiLayerNetwork first, MultiLayerNetwork second) {
        into.params().assign(first.params().add(second.params()).div(2));
        INDArray slots = into.getUpdater().getStateViewArray();
        if (slots != null) {
            slots.assign(first.getUpdater()
                    .getStateViewArray()
                    .add(second.getUpdater().getStateViewArray())
                    .div(2));
        }
        into.getLayerWiseConfigurations().setIterationCount(first.getIterationCount());
    }
}
