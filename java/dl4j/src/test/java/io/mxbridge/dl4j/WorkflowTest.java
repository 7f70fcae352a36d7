package io.mxbridge.dl4j;

import static io.mxbridge.dl4j.Nets.dense;
import static io.mxbridge.dl4j.Nets.fit;
import static io.mxbridge.dl4j.Nets.ftrl;
import static io.mxbridge.dl4j.Nets.gaussian;
import static io.mxbridge.dl4j.Nets.hash;
import static io.mxbridge.dl4j.Nets.hashLayers;
import static io.mxbridge.dl4j.Nets.idBatch;
import static io.mxbridge.dl4j.Nets.output;
import static io.mxbridge.dl4j.Nets.settings;
import static io.mxbridge.dl4j.Nets.stack;
import static io.mxbridge.dl4j.Nets.weights;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.mxbridge.dl4j.Nets.Kind;
import io.mxbridge.optim.MxLazyAdam;
import io.mxbridge.optim.MxSgd;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.deeplearning4j.earlystopping.EarlyStoppingConfiguration;
import org.deeplearning4j.earlystopping.EarlyStoppingModelSaver;
import org.deeplearning4j.earlystopping.EarlyStoppingResult;
import org.deeplearning4j.earlystopping.saver.LocalFileModelSaver;
import org.deeplearning4j.earlystopping.scorecalc.DataSetLossCalculator;
import org.deeplearning4j.earlystopping.termination.MaxEpochsTerminationCondition;
import org.deeplearning4j.earlystopping.termination.ScoreImprovementEpochTerminationCondition;
import org.deeplearning4j.earlystopping.trainer.EarlyStoppingTrainer;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.nn.transferlearning.TransferLearningHelper;
import org.deeplearning4j.optimize.listeners.CheckpointListener;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.MultiDataSet;
import org.nd4j.linalg.dataset.adapter.SingletonDataSetIterator;

/** Hash layers under DL4J's early stopping, checkpoints and transfer learning. */
class WorkflowTest {
    @TempDir
    Path folder;

    @Test
    void earlyStoppingReturnsTheBestModelWithItsTable() throws IOException {
        MultiLayerNetwork net = network();
        DataSet opposite = idBatch(0);
        opposite.getLabels().negi(); // so that training soon makes it worse
        MxModelSaver<MultiLayerNetwork> saver = new MxModelSaver<>(folder.resolve("new"), MultiLayerNetwork.class);
        EarlyStoppingResult<MultiLayerNetwork> result = stopEarly(net, saver, opposite);

        assertThat(result.getTotalEpochs()).isEqualTo(result.getBestModelEpoch() + 3);
        MultiLayerNetwork twin = network();
        twin.fit(new SingletonDataSetIterator(idBatch(0)), result.getBestModelEpoch() + 1);
        assertThat(weights(result.getBestModel())).isEqualTo(weights(twin));
        assertThat(weights(saver.getLatestModel())).isEqualTo(weights(net));
    }

    @Test
    void dl4jsOwnSavingIsRefusedAtOnceWithWhatToUse() {
        MultiLayerNetwork net = network();
        assertThatThrownBy(() -> net.save(folder.resolve("net.zip").toFile())).hasMessageContaining("MxNetworks.save");
        assertThatThrownBy(() -> stopEarly(net, new LocalFileModelSaver(folder.toFile()), idBatch(1)))
                .hasMessageContaining("MxModelSaver");
        for (Kind kind : Kind.values()) {
            Model model = kind.of(settings(ftrl()), hashLayers());
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> model.setListeners(new CheckpointListener.Builder(folder.toFile())
                            .saveEveryNEpochs(100)
                            .build()))
                    .withMessageContaining("MxCheckpointListener");
        }
    }

    @Test
    void trainingResumesFromTheLatestCheckpointAndOlderOnesGo() throws IOException {
        assertThat(MxCheckpointListener.latest(folder.resolve("none"))).isEmpty();
        Files.writeString(folder.resolve("notes.txt"), "kept");
        Model net = network();
        for (int[] steps : new int[][] {{0, 5}, {4, 7}}) {
            net.setListeners(MxCheckpointListener.builder(folder)
                    .saveEveryNIterations(2)
                    .keepLast(2)
                    .build());
            fit(net, steps[0], steps[1]);
            net = MxNetworks.load(MxCheckpointListener.latest(folder).orElseThrow());
        }
        assertThat(fit(net, 6, 8)).isEqualTo(fit(network(), 0, 8));
        assertThat(folder.toFile().list())
                .containsOnly(
                        "notes.txt",
                        "checkpoint-000002.zip",
                        "checkpoint-000002.zip.tables",
                        "checkpoint-000003.zip",
                        "checkpoint-000003.zip.tables");
    }

    @Test
    void checkpointsAlsoGoByEpochsOrByTime() throws IOException {
        MultiLayerNetwork net = network();
        net.setListeners(
                MxCheckpointListener.builder(folder.resolve("epochs"))
                        .saveEveryNEpochs(2)
                        .saveEvery(Duration.ofDays(1))
                        .build(),
                MxCheckpointListener.builder(folder.resolve("time"))
                        .saveEvery(Duration.ofNanos(1))
                        .build());
        net.fit(new SingletonDataSetIterator(idBatch(0)), 3);
        Path byEpochs = MxCheckpointListener.latest(folder.resolve("epochs")).orElseThrow();
        assertThat(byEpochs).hasFileName("checkpoint-000001.zip");
        assertThat(MxNetworks.load(byEpochs, MultiLayerNetwork.class).getEpochCount())
                .isEqualTo(2);
        assertThat(folder.resolve("time/checkpoint-000003.zip")).exists();
        assertThatIllegalArgumentException()
                .isThrownBy(MxCheckpointListener.builder(folder)::build)
                .withMessageContaining("never save");
    }

    @Test
    void fitFeaturizedTrainsAnUnfrozenTableAsFitDoes() {
        List<ComputationGraph> graphs = new ArrayList<>();
        List<TransferLearningHelper> helpers = new ArrayList<>();
        for (int twin = 0; twin < 2; twin++) {
            ComputationGraph graph = new ComputationGraph(settings(new MxSgd(0.1))
                    .graphBuilder()
                    .addInputs("ids", "numbers")
                    .addLayer("rows", hash(2, 3).build(), "ids")
                    .addLayer("tower", dense(4, 5).build(), "numbers")
                    .addLayer("out", output(11).build(), "rows", "tower")
                    .setOutputs("out")
                    .build());
            graph.init();
            graphs.add(graph);
            helpers.add(new TransferLearningHelper(graph, "tower"));
        }
        INDArray ids = idBatch(0).getFeatures();
        INDArray[] labels = {gaussian(1, 8, 2)};
        INDArray numbers = gaussian(0, 8, 4);
        INDArray tower =
                graphs.get(0).feedForward(new INDArray[] {ids, numbers}, false).get("tower");
        TransferLearningHelper helper = helpers.get(0);
        helper.fitFeaturized(new MultiDataSet(
                helper.unfrozenGraph().getConfiguration().getNetworkInputs().stream()
                        .map(Map.of("ids", ids, "tower", tower)::get)
                        .toArray(INDArray[]::new),
                labels));
        graphs.get(1).fit(new INDArray[] {ids, numbers}, labels);
        assertThat(MxNetworks.tables(graphs.get(0)).get("rows").step()).isOne();
        assertThat(weights(graphs.get(0))).containsExactly(weights(graphs.get(1)), within(1e-6));
    }

    private static MultiLayerNetwork network() {
        return stack(settings(new MxLazyAdam(0.01)), hashLayers());
    }

    private static EarlyStoppingResult<MultiLayerNetwork> stopEarly(
            MultiLayerNetwork net, EarlyStoppingModelSaver<MultiLayerNetwork> saver, DataSet validation) {
        var settings = new EarlyStoppingConfiguration.Builder<MultiLayerNetwork>()
                .epochTerminationConditions(
                        new ScoreImprovementEpochTerminationCondition(2), new MaxEpochsTerminationCondition(9))
                .scoreCalculator(new DataSetLossCalculator(new SingletonDataSetIterator(validation), true))
                .modelSaver(saver)
                .saveLastModel(true)
                .build();
        return new EarlyStoppingTrainer(settings, net, new SingletonDataSetIterator(idBatch(0))).fit();
    }
}
