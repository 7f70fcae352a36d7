package io.mxbridge.coding.solver;

import io.mxbridge.internal.Internal;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** A fitted linear model and how it was reached. Its figures are exact, and come from the data as it was given. */
public final class Solution {
    private final double[] coefficients;
    private final double[][] models;
    private final double intercept;
    private final double startingObjective;
    private final double optimality;
    private final boolean converged;
    private final List<Iteration> history;

    /**
     * One iteration.
     *
     * @param objective the objective after it
     * @param elapsed the time from the end of encoding to the end of this iteration
     * @param responders the workers whose gradients it used, in rising order
     */
    public record Iteration(double objective, Duration elapsed, List<Integer> responders) {
        /** Copies the responders. */
        @Internal
        public Iteration {
            responders = List.copyOf(responders);
        }
    }

    Solution(
            double[] coefficients,
            double[][] models,
            double intercept,
            double startingObjective,
            double optimality,
            boolean converged,
            List<Iteration> history) {
        this.coefficients = coefficients;
        this.models = models;
        this.intercept = intercept;
        this.startingObjective = startingObjective;
        this.optimality = optimality;
        this.converged = converged;
        this.history = List.copyOf(history);
    }

    /** A new float64 vector of one coefficient for each feature. */
    public INDArray coefficients() {
        return Nd4j.createFromArray(coefficients);
    }

    /** A new matrix of each worker's own coefficients, if the run gossiped. {@link #coefficients} is then their mean. */
    public Optional<INDArray> workerCoefficients() {
        return models.length == 0 ? Optional.empty() : Optional.of(Nd4j.createFromArray(models));
    }

    /** The intercept, which is 0 if none was fitted. */
    public double intercept() {
        return intercept;
    }

    /** The objective of these coefficients. */
    public double objective() {
        return history.isEmpty()
                ? startingObjective
                : history.get(history.size() - 1).objective();
    }

    /** The objective of all-zero coefficients with their best intercept, where every run starts. */
    public double startingObjective() {
        return startingObjective;
    }

    /** The norm of the objective's gradient, or least subgradient, over that of the loss at the start. 0 is optimal. */
    public double optimality() {
        return optimality;
    }

    /** Whether {@link #optimality()} is within 100 times the tolerance, which the run could only estimate. */
    public boolean converged() {
        return converged;
    }

    /** Every iteration in turn. There are none if the start was optimal. */
    public List<Iteration> history() {
        return history;
    }
}
