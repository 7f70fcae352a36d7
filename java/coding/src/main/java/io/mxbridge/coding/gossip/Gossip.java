package io.mxbridge.coding.gossip;

import io.mxbridge.coding.internal.Vectors;
import io.mxbridge.coding.runner.Round;
import io.mxbridge.coding.runner.Task;
import io.mxbridge.coding.runner.Worker;
import io.mxbridge.coding.runner.Workers;
import io.mxbridge.internal.Ranges;
import io.mxbridge.table.DivergenceException;
import java.io.Serializable;
import java.util.Arrays;

/**
 * Gradient descent with a model for each worker (GOCO, Li and Skoglund 2024). In a step, the first k workers move their
 * own models by their coded gradients. Then all of them, stragglers too, average with their neighbours.
 *
 * <p>A task may have no side effects, so the models stay with the caller, which does the averaging. One thread at a time
 * may use it.
 *
 * @param <D> the data that one worker holds
 */
public final class Gossip<D> {
    private final Workers<D> workers;
    private final GossipGraph graph;

    /** Abandoned tasks may still read these, so a step replaces them and writes to none. */
    private double[][] models;

    /**
     * What a worker computes. With the rows of a stochastic gradient code, that is {@code Σₖ B[i,k]·∇fₖ(model)}.
     *
     * @param <D> the data that it holds
     */
    @FunctionalInterface
    public interface Gradient<D> extends Serializable {
        /** The gradient at the worker's own model, which it must not change. */
        double[] at(Worker<D> worker, double[] model) throws Exception;
    }

    /** Starts every worker from the same model. The workers may be on any back end, and stay the caller's to close. */
    public Gossip(Workers<D> workers, GossipGraph graph, double[] start) {
        if (graph.workers() != workers.count()) {
            throw new IllegalArgumentException(
                    "the graph must have the " + workers.count() + " workers, got " + graph.workers());
        }
        this.workers = workers;
        this.graph = graph;
        models = new double[workers.count()][];
        Arrays.fill(models, start.clone());
    }

    /**
     * Takes one step. If it throws, the models are unchanged.
     *
     * @return the gradients that were used
     * @throws DivergenceException if a model would not be finite
     */
    public Round<double[]> step(int k, double learningRate, Gradient<D> gradient) {
        Ranges.positive("learning_rate", learningRate, Float.MAX_VALUE);
        Round<double[]> round = workers.first(k, task(gradient, models));
        double[][] moved = models.clone();
        round.answers().forEach((worker, answer) -> {
            if (answer.length != models[worker].length) {
                throw new IllegalArgumentException("a gradient must have the model's %d values, but worker %d sent %d"
                        .formatted(models[worker].length, worker, answer.length));
            }
            moved[worker] = Vectors.plus(models[worker], -learningRate, answer);
            if (!Arrays.stream(moved[worker]).allMatch(Double::isFinite)) {
                throw new DivergenceException(
                        "the step of worker " + worker + " is not finite: check the data, or lower the learning rate");
            }
        });
        double[][] mixed = new double[moved.length][];
        Arrays.setAll(mixed, worker -> graph.mix(worker, moved));
        models = mixed;
        return round;
    }

    /** A copy of each worker's model. */
    public double[][] models() {
        return Arrays.stream(models).map(double[]::clone).toArray(double[][]::new);
    }

    /** The mean of the workers' models. */
    public double[] mean() {
        double[] mean = new double[models[0].length];
        Arrays.stream(models).forEach(model -> Vectors.addTo(mean, 1.0 / models.length, model));
        return mean;
    }

    private static <D> Task<D, double[]> task(Gradient<D> gradient, double[][] models) {
        return worker -> gradient.at(worker, models[worker.index()]);
    }
}
