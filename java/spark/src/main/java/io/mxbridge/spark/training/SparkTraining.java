package io.mxbridge.spark.training;

import io.mxbridge.coding.GradientCode;
import io.mxbridge.coding.runner.RoundPolicy;
import io.mxbridge.coding.runner.Workers;
import io.mxbridge.internal.Internal;
import io.mxbridge.model.FactorizationMachine;
import io.mxbridge.spark.SparkWorkers;
import io.mxbridge.spark.internal.cluster.Cluster;
import io.mxbridge.spark.internal.cluster.JavaSerialized;
import io.mxbridge.spark.internal.cluster.SparkBackend;
import io.mxbridge.spark.internal.cluster.SparkFailures;
import io.mxbridge.spark.internal.dataframe.EncodedFrame;
import io.mxbridge.spark.training.internal.data.DataShard;
import io.mxbridge.spark.training.internal.data.SparkShards;
import io.mxbridge.spark.training.internal.model.Differentiator;
import io.mxbridge.spark.training.internal.model.FmLearner;
import io.mxbridge.spark.training.internal.model.Learner;
import io.mxbridge.spark.training.internal.model.NetworkExample;
import io.mxbridge.spark.training.internal.model.NetworkLearner;
import io.mxbridge.spark.training.internal.model.NetworkRows;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.linalg.dataset.api.DataSet;
import org.nd4j.linalg.dataset.api.MultiDataSet;
import org.nd4j.shade.guava.base.Suppliers;

/**
 * Coded training on Spark. The data is shuffled once to the workers that the code gives it to, and stays cached there.
 * The model and its optimizer stay on the driver.
 *
 * <pre>{@code
 * TrainingPlan plan = TrainingPlan.builder(GradientCodes.fractional(8, 1), 4096).epochs(3).build();
 * List<StepReport> steps = SparkTraining.start(network, dataSets, plan).finish();
 * }</pre>
 *
 * <p>The data is read more than once, and again after an executor is lost. It must come out the same each time.
 */
public final class SparkTraining {
    private SparkTraining() {}

    /**
     * Starts to train a network in place. The data sets may have any sizes: the plan cuts its own batches.
     *
     * @throws IllegalArgumentException if a layer cannot be coded, as batch normalization cannot
     */
    public static Training<MultiLayerNetwork> start(
            MultiLayerNetwork network, JavaRDD<? extends DataSet> data, TrainingPlan plan) {
        return start(
                new NetworkLearner<>(network),
                data.flatMap(set -> NetworkExample.split(set).iterator()),
                plan);
    }

    /** Starts to train a graph in place. */
    public static Training<ComputationGraph> start(
            ComputationGraph graph, JavaRDD<? extends MultiDataSet> data, TrainingPlan plan) {
        return start(
                new NetworkLearner<>(graph),
                data.flatMap(set -> NetworkExample.split(set).iterator()),
                plan);
    }

    /**
     * Starts to train either kind on a data frame that PySpark has prepared.
     *
     * @param columns how many belong to each input, and then to each output
     */
    @Internal
    public static Training<Model> startOnRows(Model network, Dataset<Row> data, int[] columns, TrainingPlan plan) {
        NetworkLearner<Model> learner = new NetworkLearner<>(network);
        return start(learner, data.javaRDD().map(new NetworkRows(network, columns)::read), plan);
    }

    /**
     * Starts to train a factorization machine on the columns that have its fields' and label's names. A step sends only
     * the table rows that it touches.
     *
     * @param model makes the model to start from, as {@code builder::build} does. A checkpoint may take its place, so get
     *     the result from {@link Training#model}, and close it when done
     */
    public static Training<FactorizationMachine> start(
            Supplier<FactorizationMachine> model, Dataset<Row> data, TrainingPlan plan) {
        return start(model, data, null, plan);
    }

    /**
     * The same, with a weight of 0 or more for each row. Their mean should be of the order of 1.
     *
     * @param weight the name of the weights' column, or null if every row counts alike
     */
    public static Training<FactorizationMachine> start(
            Supplier<FactorizationMachine> model, Dataset<Row> data, String weight, TrainingPlan plan) {
        FmLearner learner = new FmLearner(model.get(), plan.checkpoint);
        Cluster cluster = new Cluster(data.sparkSession().sparkContext());
        try (EncodedFrame rows = new EncodedFrame(data, learner.differentiator().schema(), weight)) {
            return Training.start(
                    learner, plan, new Distributed<>(cluster, data::count, Suppliers.memoize(rows::numbered)::get));
        }
    }

    private static <M, E, P> Training<M> start(Learner<M, E, P> learner, JavaRDD<E> examples, TrainingPlan plan) {
        Supplier<JavaPairRDD<E, Long>> numbered = Suppliers.memoize(() -> SparkShards.numbered(examples))::get;
        return Training.start(
                learner, plan, new Distributed<>(new Cluster(examples.context()), examples::count, numbered));
    }

    private record Distributed<E>(Cluster cluster, Supplier<Long> counter, Supplier<JavaPairRDD<E, Long>> numbered)
            implements ExampleSource<E> {
        @Override
        public void prepare() {
            numbered.get();
        }

        @Override
        public long count() {
            return SparkFailures.explained(counter);
        }

        @Override
        public List<E> first(int count) {
            JavaRDD<JavaSerialized<E>> examples = numbered.get().keys().map(JavaSerialized::new);
            return SparkFailures.explained(() -> examples.take(count)).stream()
                    .map(JavaSerialized::content)
                    .toList();
        }

        @Override
        public <P> Workers<DataShard<E, P>> deal(
                GradientCode code, Differentiator<E, P> differentiator, RoundPolicy policy) {
            return SparkWorkers.of(SparkShards.deal(numbered.get(), code, differentiator), policy);
        }

        @Override
        public <D> Workers<D> place(List<D> data, RoundPolicy policy) {
            return SparkBackend.workers(cluster.context(), data, policy);
        }

        @Override
        public int spareSlots(int workers) {
            return Math.max(0, cluster.slots() - workers);
        }
    }
}
