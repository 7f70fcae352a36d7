package io.mxbridge.spark.training;

import io.mxbridge.coding.GradientCode;
import io.mxbridge.coding.runner.RoundPolicy;
import io.mxbridge.coding.runner.Workers;
import io.mxbridge.model.FactorizationMachine;
import io.mxbridge.spark.training.internal.data.DataShard;
import io.mxbridge.spark.training.internal.model.Differentiator;
import io.mxbridge.spark.training.internal.model.FmDifferentiator;
import io.mxbridge.spark.training.internal.model.FmLearner;
import io.mxbridge.spark.training.internal.model.Learner;
import io.mxbridge.spark.training.internal.model.NetworkExample;
import io.mxbridge.spark.training.internal.model.NetworkLearner;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.linalg.dataset.api.DataSet;
import org.nd4j.linalg.dataset.api.MultiDataSet;

/**
 * Coded training on threads of this process, which needs no Spark. It takes the same steps as {@link SparkTraining}
 * does on the same examples in the same order, so it suits trying a plan out.
 */
public final class ThreadTraining {
    private ThreadTraining() {}

    /** Starts to train a network in place. The data sets may have any sizes: the plan cuts its own batches. */
    public static Training<MultiLayerNetwork> start(
            MultiLayerNetwork network, Collection<? extends DataSet> data, TrainingPlan plan) {
        return start(
                new NetworkLearner<>(network), data.stream().flatMap(set -> NetworkExample.split(set).stream()), plan);
    }

    /** Starts to train a graph in place. */
    public static Training<ComputationGraph> start(
            ComputationGraph graph, Collection<? extends MultiDataSet> data, TrainingPlan plan) {
        return start(
                new NetworkLearner<>(graph), data.stream().flatMap(set -> NetworkExample.split(set).stream()), plan);
    }

    /**
     * Starts to train a factorization machine on rows as {@link FactorizationMachine#train} takes them.
     *
     * @param model makes the model to start from, as {@code builder::build} does. A checkpoint may take its place, so get
     *     the result from {@link Training#model}, and close it when done
     */
    public static Training<FactorizationMachine> start(
            Supplier<FactorizationMachine> model,
            List<? extends Map<String, ?>> rows,
            List<?> labels,
            TrainingPlan plan) {
        if (rows.size() != labels.size()) {
            throw new IllegalArgumentException(rows.size() + " rows need as many labels, got " + labels.size());
        }
        FmLearner learner = new FmLearner(model.get(), plan.checkpoint);
        FmDifferentiator encoder = learner.differentiator();
        Iterator<?> label = labels.iterator();
        return start(
                learner,
                rows.stream().map(row -> encoder.encode(encoder.schema().valuesOf(row), label.next())),
                plan);
    }

    private static <M, E, P> Training<M> start(Learner<M, E, P> learner, Stream<E> examples, TrainingPlan plan) {
        return Training.start(learner, plan, new Listed<>(examples.toList()));
    }

    private record Listed<E>(List<E> examples) implements ExampleSource<E> {
        @Override
        public long count() {
            return examples.size();
        }

        @Override
        public List<E> first(int count) {
            return examples.subList(0, Math.min(count, examples.size()));
        }

        @Override
        public <P> Workers<DataShard<E, P>> deal(
                GradientCode code, Differentiator<E, P> differentiator, RoundPolicy policy) {
            return place(DataShard.deal(examples, code, differentiator), policy);
        }

        @Override
        public <D> Workers<D> place(List<D> data, RoundPolicy policy) {
            return Workers.onThreads(data, policy);
        }

        @Override
        public int spareSlots(int workers) {
            return Math.max(0, Runtime.getRuntime().availableProcessors() - workers);
        }
    }
}
