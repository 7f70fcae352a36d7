// Predicts each user's next film with an LSTM over their history. Histories and candidates share one table.
//
//     java -cp "$JARS/*" examples/NextItem.java train ratings.csv models
//     java -cp "$JARS/*" examples/NextItem.java test ratings.csv models
//
// ratings.csv is MovieLens's (Harper and Konstan 2015): userId,movieId,rating,timestamp. JARS is the folder _jars of
// the
// Python package. Each user's last five films are the test, and the five before those decide when to stop.

import io.mxbridge.dl4j.HashEmbeddingSequenceLayer;
import io.mxbridge.dl4j.MxDataIterator;
import io.mxbridge.dl4j.MxModelSaver;
import io.mxbridge.dl4j.MxNetworks;
import io.mxbridge.dl4j.MxUpdaters;
import io.mxbridge.optim.MxLazyAdam;
import io.mxbridge.table.Initializer;
import io.mxbridge.table.Metric;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.function.Failable;
import org.deeplearning4j.earlystopping.EarlyStoppingConfiguration;
import org.deeplearning4j.earlystopping.EarlyStoppingResult;
import org.deeplearning4j.earlystopping.scorecalc.ScoreCalculator;
import org.deeplearning4j.earlystopping.termination.MaxEpochsTerminationCondition;
import org.deeplearning4j.earlystopping.termination.ScoreImprovementEpochTerminationCondition;
import org.deeplearning4j.earlystopping.trainer.EarlyStoppingGraphTrainer;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.RNNFormat;
import org.deeplearning4j.nn.conf.graph.ElementWiseVertex;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.GlobalPoolingLayer;
import org.deeplearning4j.nn.conf.layers.LSTM;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.LossLayer;
import org.deeplearning4j.nn.conf.layers.PoolingType;
import org.deeplearning4j.nn.conf.layers.misc.RepeatVector;
import org.deeplearning4j.nn.conf.layers.recurrent.LastTimeStep;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.api.MultiDataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction;

public final class NextItem {
    private static final int DIM = 16;
    private static final int HISTORY = 4;
    private static final int CANDIDATES = 16;
    private static final int HELD_OUT = 5;
    /** How many of each user's latest films are learnt from. */
    private static final int RECENT = 50;
    /** A film that is learnt from less often than this counts as {@link #RARE}, and is never recommended. */
    private static final int LEAST_COUNT = 10;
    /** Every history also starts with it, so that it counts as seen. */
    private static final long RARE = 0;

    private static final int MOST_EPOCHS = 30;
    private static final int TOP = 10;

    /** The first {@code position} films of a history, and the one that came next. */
    private record Example(long[] history, int position) {
        long[] seen() {
            return Arrays.copyOf(history, position);
        }

        long next() {
            return history[position];
        }
    }

    public static void main(String[] args) throws IOException {
        if (args.length != 3 || !List.of("train", "test").contains(args[0])) {
            System.err.println("usage: NextItem train|test RATINGS.csv FOLDER");
            System.exit(2);
        }
        List<long[]> histories = withRareFilmsJoined(histories(Path.of(args[1])));
        List<Example> training = examples(histories, 2 * HELD_OUT, RECENT);
        training.removeIf(example -> example.next() == RARE);
        List<Example> validation = examples(histories, HELD_OUT, HELD_OUT);
        var saver = new MxModelSaver<>(Path.of(args[2]), ComputationGraph.class);
        if (args[0].equals("train")) {
            train(training, validation, saver);
            return;
        }
        ComputationGraph best = saver.getBestModel();
        List<Example> test = examples(histories, 0, HELD_OUT);
        print("validation: hit rate %.4f", hitRate(best, validation));
        print("network: hit rate %.4f", hitRate(best, test));
        print("popularity: hit rate %.4f", popularityHitRate(histories, training, test));
    }

    private static void train(List<Example> training, List<Example> validation, MxModelSaver<ComputationGraph> saver)
            throws IOException {
        long[] films = training.stream().mapToLong(Example::next).distinct().toArray();
        Random random = new Random(1);
        MxDataIterator batches = batches(training).shuffle(1).build();
        batches.setPreProcessor(batch -> addOtherFilms(batch, films, random));
        var settings = new EarlyStoppingConfiguration.Builder<ComputationGraph>()
                .epochTerminationConditions(
                        new ScoreImprovementEpochTerminationCondition(3),
                        new MaxEpochsTerminationCondition(MOST_EPOCHS))
                .scoreCalculator(new HitRate(validation))
                .modelSaver(saver)
                .build();
        EarlyStoppingResult<ComputationGraph> result =
                new EarlyStoppingGraphTrainer(settings, network(), batches, null).fit();
        int best = result.getBestModelEpoch();
        print(
                "stopped after %d of %d epochs: %s",
                result.getTotalEpochs(), MOST_EPOCHS, result.getTerminationDetails());
        print("best epoch %d: hit rate %.4f", best + 1, result.getScoreVsEpoch().get(best));
    }

    /** A film's score is the product of its row with the user's taste. The loss is a softmax over the candidates. */
    private static ComputationGraph network() {
        Layer lstm = new LSTM.Builder()
                .nIn(DIM)
                .nOut(DIM)
                .activation(Activation.TANH)
                .build();
        Layer taste = new DenseLayer.Builder()
                .nIn(DIM)
                .nOut(DIM)
                .activation(Activation.IDENTITY)
                .build();
        Layer repeat = new RepeatVector.Builder<>()
                .repetitionFactor(CANDIDATES)
                .dataFormat(RNNFormat.NWC)
                .build();
        Layer loss = new LossLayer.Builder(LossFunction.MCXENT)
                .activation(Activation.SOFTMAX)
                .build();
        ComputationGraph graph = new ComputationGraph(MxUpdaters.install(new NeuralNetConfiguration.Builder()
                .seed(1)
                .updater(new MxLazyAdam(0.02))
                .graphBuilder()
                .addInputs("history", "candidates")
                .addLayer("seen", films().build(), "history")
                .addLayer("offered", films().outputDataFormat(RNNFormat.NWC).build(), "candidates")
                .addLayer("state", new LastTimeStep(lstm), "seen")
                .addLayer("taste", taste, "state")
                .addLayer("repeated", repeat, "taste")
                .addVertex("match", new ElementWiseVertex(ElementWiseVertex.Op.Product), "repeated", "offered")
                .addLayer("scores", new GlobalPoolingLayer(PoolingType.SUM), "match") // over the last axis
                .addLayer("choice", loss, "scores")
                .setOutputs("choice")
                .build()));
        graph.init();
        return graph;
    }

    private static HashEmbeddingSequenceLayer.Builder films() {
        return new HashEmbeddingSequenceLayer.Builder()
                .table("films")
                .nOut(DIM)
                .initializer(Initializer.normal(0, 0.05));
    }

    private static MxDataIterator.Builder batches(List<Example> examples) {
        Map<String, ?> columns = Map.of(
                "history", examples.stream().map(Example::seen).toList(),
                "next", examples.stream().map(Example::next).toList());
        return MxDataIterator.fromColumns(columns)
                .list("history", HISTORY)
                .ids("next")
                .batchSize(256);
    }

    /** The film that came next is the first candidate, with the label 1. The others are drawn anew in each epoch. */
    private static void addOtherFilms(MultiDataSet batch, long[] films, Random random) {
        long[] next = batch.getFeatures(1).data().asLong();
        long[][] candidates = new long[next.length][CANDIDATES];
        float[][] labels = new float[next.length][CANDIDATES];
        for (int row = 0; row < next.length; row++) {
            Arrays.setAll(candidates[row], at -> films[random.nextInt(films.length)]);
            candidates[row][0] = next[row];
            labels[row][0] = 1;
        }
        batch.setFeatures(1, Nd4j.createFromArray(candidates));
        batch.setLabels(new INDArray[] {Nd4j.createFromArray(labels)});
    }

    /** How often the next film is among the best ten of the whole table that the user has not seen. */
    private static double hitRate(ComputationGraph graph, List<Example> examples) throws IOException {
        MultiDataSet all = batches(examples).build().next(examples.size());
        INDArray tastes = graph.output(List.of("taste"), false, all.getFeatures(), all.getFeaturesMaskArrays())[0];
        long[] offsets = LongStream.concat(LongStream.of(0), examples.stream().mapToLong(Example::position))
                .toArray();
        Arrays.parallelPrefix(offsets, Long::sum);
        long[] seen = examples.stream()
                .flatMapToLong(example -> LongStream.of(example.seen()))
                .toArray();
        long[] best = MxNetworks.tables(graph)
                .get("films")
                .nearest(tastes, TOP, Metric.DOT, Nd4j.createFromArray(seen), Nd4j.createFromArray(offsets))
                .keys()
                .data()
                .asLong();
        long hits = IntStream.range(0, best.length)
                .filter(at -> best[at] == examples.get(at / TOP).next())
                .count();
        return (double) hits / examples.size();
    }

    /** The same for the ten unseen films that are commonest in training: in whole histories, or their ends if better. */
    private static double popularityHitRate(List<long[]> histories, List<Example> training, List<Example> test) {
        return Stream.of(training, examples(histories, 2 * HELD_OUT, Integer.MAX_VALUE))
                        .mapToDouble(counted -> {
                            Map<Long, Long> counts = counts(counted);
                            List<Long> ranked = counts.keySet().stream()
                                    .sorted(Comparator.comparing(film -> -counts.get(film)))
                                    .toList();
                            return test.stream()
                                    .filter(example -> ranked.stream()
                                            .filter(film -> !ArrayUtils.contains(example.seen(), film))
                                            .limit(TOP)
                                            .anyMatch(film -> film == example.next()))
                                    .count();
                        })
                        .max()
                        .orElseThrow()
                / test.size();
    }

    /** Each user's films in the order of their ratings. Those of one second are shuffled, or their ids would give them away. */
    private static List<long[]> histories(Path ratings) throws IOException {
        List<String> lines = Files.readAllLines(ratings);
        List<String[]> rows =
                lines.stream().skip(1).map(line -> line.split(",")).collect(Collectors.toList());
        Collections.shuffle(rows, new Random(1));
        rows.sort(Comparator.comparingLong(row -> Long.parseLong(row[3])));
        Map<String, List<String[]>> byUser =
                rows.stream().collect(Collectors.groupingBy(row -> row[0], TreeMap::new, Collectors.toList()));
        return byUser.values().stream()
                .map(own ->
                        own.stream().mapToLong(row -> Long.parseLong(row[1])).toArray())
                .toList();
    }

    private static List<long[]> withRareFilmsJoined(List<long[]> histories) {
        Map<Long, Long> counts = counts(examples(histories, 2 * HELD_OUT, RECENT));
        return histories.stream()
                .map(history ->
                        LongStream.of(history).map(film -> counts.getOrDefault(film, 0L) < LEAST_COUNT ? RARE : film))
                .map(films -> LongStream.concat(LongStream.of(RARE), films).toArray())
                .toList();
    }

    private static Map<Long, Long> counts(List<Example> examples) {
        return examples.stream().collect(Collectors.groupingBy(Example::next, Collectors.counting()));
    }

    /** Up to {@code count} of each history, which end {@code skipped} films before it does. */
    private static List<Example> examples(List<long[]> histories, int skipped, int count) {
        List<Example> examples = new ArrayList<>();
        for (long[] history : histories) {
            int end = history.length - skipped;
            IntStream.range(Math.max(1, end - count), end).forEach(at -> examples.add(new Example(history, at)));
        }
        return examples;
    }

    private static void print(String format, Object... values) {
        System.out.println(String.format(Locale.ROOT, format, values));
    }

    private record HitRate(List<Example> examples) implements ScoreCalculator<ComputationGraph> {
        @Override
        public double calculateScore(ComputationGraph graph) {
            double rate = Failable.getAsDouble(() -> hitRate(graph, examples));
            print("validation: hit rate %.4f", rate);
            return rate;
        }

        @Override
        public boolean minimizeScore() {
            return false;
        }
    }
}
