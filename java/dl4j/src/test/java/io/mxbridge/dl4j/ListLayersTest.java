package io.mxbridge.dl4j;

import static io.mxbridge.dl4j.Nets.ftrl;
import static io.mxbridge.dl4j.Nets.gaussian;
import static io.mxbridge.dl4j.Nets.hash;
import static io.mxbridge.dl4j.Nets.output;
import static io.mxbridge.dl4j.Nets.settings;
import static io.mxbridge.dl4j.Nets.stack;
import static io.mxbridge.dl4j.Nets.table;
import static io.mxbridge.dl4j.Nets.values;
import static io.mxbridge.dl4j.Nets.weights;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;

import io.mxbridge.dl4j.internal.network.NetworkAdapter;
import io.mxbridge.optim.MxLazyAdam;
import io.mxbridge.optim.MxLazyAdamW;
import io.mxbridge.optim.MxOptimizer;
import io.mxbridge.optim.MxRowwiseAdagrad;
import io.mxbridge.optim.MxSgd;
import io.mxbridge.table.Combiner;
import io.mxbridge.table.EmbeddingTable;
import io.mxbridge.table.Initializer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.conf.ComputationGraphConfiguration.GraphBuilder;
import org.deeplearning4j.nn.conf.GradientNormalization;
import org.deeplearning4j.nn.conf.MultiLayerConfiguration;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.RNNFormat;
import org.deeplearning4j.nn.conf.graph.StackVertex;
import org.deeplearning4j.nn.conf.graph.UnstackVertex;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.EmbeddingSequenceLayer;
import org.deeplearning4j.nn.conf.layers.GlobalPoolingLayer;
import org.deeplearning4j.nn.conf.layers.LSTM;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.PoolingType;
import org.deeplearning4j.nn.conf.layers.RnnOutputLayer;
import org.deeplearning4j.nn.conf.layers.SelfAttentionLayer;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.nn.transferlearning.TransferLearning;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.MultiDataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.NDArrayIndex;
import org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction;

/** Sequences, bags and shared tables, against twins made of DL4J's own embedding layer. */
class ListLayersTest {
    private static final int IDS = 12;
    private static final int DIM = 4;
    private static final int BATCH = 5;
    private static final int LENGTH = 6;

    static Stream<MxOptimizer> optimizers() {
        return Stream.of(new MxLazyAdam(0.01), new MxLazyAdamW(0.01), new MxRowwiseAdagrad(0.1), ftrl());
    }

    @ParameterizedTest
    @CsvSource({"NCW,true,IDENTITY,DOUBLE", "NCW,false,TANH,FLOAT", "NWC,true,SIGMOID,FLOAT"})
    void aSequenceFeedsAnLstmAsDl4jsOwnDoes(RNNFormat format, boolean masked, Activation activation, DataType type) {
        List<MultiLayerNetwork> twins = Stream.<Layer>of(
                        stock().outputDataFormat(format).activation(activation).build(),
                        sequence()
                                .outputDataFormat(format)
                                .activation(activation)
                                .build())
                .map(first -> stack(
                        settings(new MxLazyAdam(0.01)).dataType(type).l2(0.01),
                        first,
                        new LSTM.Builder().nIn(DIM).nOut(3).dataFormat(format).build(),
                        new RnnOutputLayer.Builder(LossFunction.MSE)
                                .nIn(3)
                                .nOut(2)
                                .dataFormat(format)
                                .build()))
                .toList();
        assertTwins(twins.get(0), twins.get(1), step -> {
            INDArray labels = gaussian(step, BATCH, 2, LENGTH).castTo(type);
            INDArray mask = masked ? mask(step).castTo(type) : null;
            return new DataSet(
                    ids(step),
                    format == RNNFormat.NCW ? labels : labels.permute(0, 2, 1).dup(),
                    mask,
                    mask);
        });
    }

    @Test
    void aSequenceFeedsAttentionAsDl4jsOwnDoes() {
        List<MultiLayerNetwork> twins = Stream.<Layer>of(
                        stock().build(), sequence().build())
                .map(first -> stack(
                        settings(new MxSgd(0.1)),
                        first,
                        new SelfAttentionLayer.Builder()
                                .nIn(DIM)
                                .nOut(DIM)
                                .nHeads(1)
                                .projectInput(false)
                                .build(),
                        new GlobalPoolingLayer(PoolingType.AVG),
                        output(DIM).build()))
                .toList();
        assertTwins(twins.get(0), twins.get(1), ListLayersTest::pooledBatch);
    }

    @ParameterizedTest
    @CsvSource({"SUM,SUM", "MEAN,AVG"})
    void aBagIsASequenceThatIsPooled(Combiner combiner, PoolingType pooling) {
        assertTwins(
                stack(
                        settings(ftrl()),
                        stock().build(),
                        new GlobalPoolingLayer(pooling),
                        output(DIM).build()),
                stack(
                        settings(ftrl()),
                        bag().combiner(combiner).build(),
                        output(DIM).build()),
                ListLayersTest::pooledBatch);
    }

    @Test
    void aBagsMaskWeighsItsIdsAndAnEmptyBagReadsZeros() {
        MultiLayerNetwork net = stack(
                settings(new MxSgd(0.1)),
                bag().combiner(Combiner.SQRTN).paddingKeys(-1).build(),
                output(DIM).build());
        table(net).assign(Nd4j.createFromArray(1L, 2L), Nd4j.eye(DIM).getRows(0, 1));
        net.setLayerMaskArrays(Nd4j.createFromArray(new double[][] {{3, 4, 9}, {0, 0, 1}}), null);
        INDArray rows = net.feedForwardToLayer(0, Nd4j.createFromArray(new long[][] {{1, 2, -1}, {1, 2, -1}}))
                .get(1);
        assertThat(values(rows)).containsExactly(new double[] {0.6, 0.8, 0, 0, 0, 0, 0, 0}, within(1e-7));
    }

    @Test
    void maskedIdsAreNeverInsertedAndATimeStepMayHaveSeveral() {
        MultiLayerNetwork net = new MultiLayerNetwork(settings(new MxSgd(0.1))
                .list(
                        sequence().build(),
                        new GlobalPoolingLayer(PoolingType.AVG),
                        output(0).build())
                .setInputType(InputType.recurrent(2))
                .build());
        net.init();
        INDArray ids = Nd4j.createFromArray(new long[][][] {{{1, 2, 3}, {Long.MAX_VALUE, 20, 30}}});
        net.fit(ids, gaussian(0, 1, 2), Nd4j.createFromArray(new double[][] {{1, 1, 0}}), null);
        assertThat(table(net).keys().data().asLong()).containsExactly(1, 2, 20, Long.MAX_VALUE);
        INDArray secondStep = net.feedForwardToLayer(0, ids).get(1).tensorAlongDimension(1, 1);
        assertThat(values(secondStep)).isEqualTo(values(table(net).lookup(Nd4j.createFromArray(2L, 20L), false)));
    }

    /** The twin stacks the three inputs, sends them through one layer, and takes them apart again. */
    @ParameterizedTest
    @MethodSource("optimizers")
    void layersThatShareATableTakeTheOneStepOfOneEmbeddingLayer(MxOptimizer optimizer) {
        NeuralNetConfiguration.Builder settings = settings(new MxLazyAdam(0.01))
                .l2(0.01)
                .gradientNormalization(GradientNormalization.ClipL2PerLayer)
                .gradientNormalizationThreshold(0.2);
        ComputationGraph twin = finished(settings.clone()
                .graphBuilder()
                .addInputs("history", "tags", "item")
                .addVertex("all", new StackVertex(), "history", "tags", "item")
                .addLayer("items", stock().updater(optimizer).build(), "all")
                .addVertex("steps", new UnstackVertex(0, 3), "items")
                .addVertex("second", new UnstackVertex(1, 3), "items")
                .addVertex("third", new UnstackVertex(2, 3), "items")
                .addLayer("bag", new GlobalPoolingLayer(PoolingType.AVG), "second")
                .addLayer("one", new GlobalPoolingLayer(PoolingType.SUM), "third"));
        ComputationGraph ours = shared(settings, optimizer, null);
        EmbeddingTable items = MxNetworks.tables(ours).get("items");
        items.assign(Nd4j.arange(IDS).castTo(DataType.INT64), twin.getParam("items_W"));
        List.of("lstm", "out")
                .forEach(name ->
                        ours.getLayer(name).setParams(twin.getLayer(name).params()));
        INDArray first = Nd4j.zeros(DataType.DOUBLE, BATCH, LENGTH);
        first.getColumn(0).assign(1);
        for (int step = 0; step < 5; step++) {
            MultiDataSet batch = sharedBatch(step);
            ours.fit(batch);
            batch.setFeatures(2, ids(200 + step));
            batch.setFeaturesMaskArray(2, first);
            twin.fit(batch);
        }
        assertThat(MxNetworks.tables(ours)).containsOnlyKeys("items");
        assertThat(items.step()).isEqualTo(5);
        assertThat(values(items.lookup(items.keys(), false)))
                .containsExactly(values(twin.getParam("items_W")), within(1e-5));
        assertThat(values(ours.getLayer("out").params()))
                .containsExactly(values(twin.getLayer("out").params()), within(1e-5));
    }

    @ParameterizedTest
    @MethodSource("optimizers")
    void savesCopiesAndClonesOfABoundedSharedTableTrainOnToTheSameBits(MxOptimizer optimizer, @TempDir Path folder)
            throws IOException {
        ComputationGraph graph = shared(settings(new MxLazyAdam(0.01)), optimizer, 100L);
        fitNewIds(graph, 0, 9);
        graph.setLearningRate("bag", 0.02);
        MxNetworks.save(graph, folder.resolve("net.zip"));
        ComputationGraph clone = graph.clone();
        clone.getConfiguration().setIterationCount(9);
        List<Model> others = List.of(MxNetworks.load(folder.resolve("net.zip")), MxNetworks.copy(graph), clone);

        double[] expected = fitNewIds(graph, 9, 14);
        assertThat(graph.getLearningRate("one")).isEqualTo(0.02);
        assertThat(MxNetworks.tables(graph).get("items").stats().evicted()).isPositive();
        assertThat(MxNetworks.tables(graph).get("items").size()).isEqualTo(100);
        others.forEach(
                other -> assertThat(fitNewIds((ComputationGraph) other, 9, 14)).isEqualTo(expected));
    }

    @Test
    void askingForGradientsLeavesNothingInASharedStep() {
        ComputationGraph graph = shared(settings(new MxSgd(0.1)), new MxSgd(0.1), null);
        ComputationGraph undisturbed = MxNetworks.copy(graph);
        NetworkAdapter.of(graph).differentiate(sharedBatch(0));
        assertThat(fitNewIds(graph, 0, 2)).isEqualTo(fitNewIds(undisturbed, 0, 2));
    }

    @Test
    void transferLearningKeepsATableSharedAndAFrozenLayerAddsNoGradient() {
        ComputationGraph base = shared(settings(new MxSgd(0.1)), new MxSgd(0.1), null);
        double[] trained = fitNewIds(base, 0, 1);
        ComputationGraph tuned = new TransferLearning.GraphBuilder(base)
                .setFeatureExtractor("steps", "bag")
                .build();
        assertThat(weights(tuned)).containsExactly(trained, within(1e-6)); // DL4J makes it float32
        EmbeddingTable items = MxNetworks.tables(tuned).get("items");
        INDArray before = items.lookup(items.keys(), false);
        MultiDataSet batch = sharedBatch(0);
        batch.getFeatures(2).assign(3);
        tuned.fit(batch);
        INDArray moved = items.lookup(items.keys(), false).subi(before).norm1(1);
        assertThat(IntStream.range(0, IDS).filter(id -> moved.getDouble(id) > 0))
                .containsExactly(3);
        assertThat(weights(base)).isEqualTo(trained);
    }

    @Test
    void layersThatDisagreeOnTheirTableAreRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> finished(settings(ftrl())
                        .graphBuilder()
                        .addInputs("ids")
                        .addLayer("steps", sequence().build(), "ids")
                        .addLayer("bag", bag().table("one").maxRows(9).build(), "ids")
                        .addLayer("one", hash(1, DIM).build(), "ids")))
                .withMessageContainingAll("'bag'", "'one'", "the same maxRows");
    }

    @Test
    void wrongShapesAreRefusedWithTheRightOne() {
        MultiLayerNetwork net =
                stack(settings(ftrl()), bag().build(), output(DIM).build());
        assertThatIllegalArgumentException()
                .isThrownBy(() -> net.fit(ids(0), gaussian(0, BATCH, 2), Nd4j.ones(BATCH, 1), null))
                .withMessageContaining("mask of shape [5, 6]");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> net.output(ids(0).castTo(DataType.FLOAT)))
                .withMessageContaining("INT64");
        MultiLayerNetwork vocabulary = stack(
                settings(ftrl()),
                sequence().nIn(IDS).build(),
                new GlobalPoolingLayer(),
                output(DIM).build());
        assertThatIllegalArgumentException()
                .isThrownBy(() -> vocabulary.output(ids(0)))
                .withMessageContaining("no vocabulary");
    }

    @Test
    void settingsSurviveJson() {
        List<MultiLayerConfiguration> confs = Stream.<Layer>of(
                        bag().build(),
                        bag().combiner(Combiner.SUM).build(),
                        bag().table("t")
                                .idleSteps(5)
                                .maxRows(7)
                                .maxBytes(1 << 30)
                                .accessThreshold(2)
                                .build(),
                        sequence().build(),
                        sequence().outputDataFormat(RNNFormat.NWC).build())
                .map(layer -> settings(ftrl()).list(layer).build())
                .toList();
        assertThat(confs).doesNotHaveDuplicates();
        confs.forEach(conf ->
                assertThat(MultiLayerConfiguration.fromJson(conf.toJson())).isEqualTo(conf));
    }

    private static EmbeddingSequenceLayer.Builder stock() {
        return new EmbeddingSequenceLayer.Builder().nIn(IDS).nOut(DIM).activation(Activation.IDENTITY);
    }

    private static HashEmbeddingSequenceLayer.Builder sequence() {
        return new HashEmbeddingSequenceLayer.Builder().nOut(DIM).initializer(Initializer.normal(0, 0.5));
    }

    private static HashEmbeddingBagLayer.Builder bag() {
        return new HashEmbeddingBagLayer.Builder().nOut(DIM).initializer(Initializer.normal(0, 0.5));
    }

    private static ComputationGraph shared(NeuralNetConfiguration.Builder settings, MxOptimizer rows, Long maxRows) {
        var steps = sequence().table("items").updater(rows.clone());
        var bag = bag().table("items").updater(rows.clone());
        var one = hash(1, DIM).table("items").updater(rows.clone());
        if (maxRows != null) {
            steps.maxRows(maxRows);
            bag.maxRows(maxRows);
            one.maxRows(maxRows);
        }
        return finished(settings.graphBuilder()
                .addInputs("history", "tags", "item")
                .addLayer("steps", steps.build(), "history")
                .addLayer("bag", bag.build(), "tags")
                .addLayer("one", one.build(), "item"));
    }

    private static ComputationGraph finished(GraphBuilder embeddings) {
        ComputationGraph graph = new ComputationGraph(MxUpdaters.install(embeddings
                .addLayer("lstm", new LSTM.Builder().nIn(DIM).nOut(DIM).build(), "steps")
                .addLayer("mean", new GlobalPoolingLayer(PoolingType.AVG), "lstm")
                .addLayer("out", output(3 * DIM).build(), "mean", "bag", "one")
                .setOutputs("out")
                .build()));
        graph.init();
        return graph;
    }

    private static INDArray ids(int step) {
        return Nd4j.createFromArray(
                        new Random(step).longs(BATCH * LENGTH, 0, IDS).toArray())
                .reshape(BATCH, LENGTH);
    }

    private static INDArray mask(int step) {
        Random random = new Random(step);
        double[][] mask = new double[BATCH][LENGTH];
        Arrays.stream(mask).forEach(row -> Arrays.fill(row, 0, 1 + random.nextInt(LENGTH), 1));
        return Nd4j.createFromArray(mask);
    }

    private static DataSet pooledBatch(int step) {
        return new DataSet(ids(step), gaussian(step, BATCH, 2), mask(step), null);
    }

    private static MultiDataSet sharedBatch(int step) {
        return new MultiDataSet(
                new INDArray[] {
                    ids(step),
                    ids(100 + step),
                    ids(200 + step).getColumn(0, true).dup()
                },
                new INDArray[] {gaussian(step, BATCH, 2)},
                new INDArray[] {mask(step), mask(100 + step), null},
                null);
    }

    private static double[] fitNewIds(ComputationGraph graph, int from, int to) {
        for (int step = from; step < to; step++) {
            MultiDataSet batch = sharedBatch(step);
            for (INDArray ids : batch.getFeatures()) {
                ids.addi(9 * step);
            }
            graph.fit(batch);
        }
        return weights(graph);
    }

    private static void assertTwins(MultiLayerNetwork stock, MultiLayerNetwork ours, IntFunction<DataSet> batches) {
        table(ours).assign(Nd4j.arange(IDS).castTo(DataType.INT64), stock.getParam("0_W"));
        INDArray rest = stock.params().get(NDArrayIndex.interval(IDS * DIM, stock.numParams()));
        ours.setParams(rest);
        double[] start = values(stock.getParam("0_W"));
        for (int step = 0; step < 5; step++) {
            stock.fit(batches.apply(step));
            ours.fit(batches.apply(step));
        }
        assertThat(values(table(ours).lookup(table(ours).keys(), false)))
                .isNotEqualTo(start)
                .containsExactly(values(stock.getParam("0_W")), within(1e-5));
        assertThat(values(ours.params())).containsExactly(values(rest), within(1e-5));
        DataSet last = batches.apply(9);
        assertThat(values(ours.output(last.getFeatures(), false, last.getFeaturesMaskArray(), null)))
                .containsExactly(
                        values(stock.output(last.getFeatures(), false, last.getFeaturesMaskArray(), null)),
                        within(1e-5));
    }
}
