package io.mxbridge.coding.solver;

import io.mxbridge.coding.internal.Vectors;
import io.mxbridge.internal.memory.NdArrays;
import io.mxbridge.optim.MxGradientUpdater;
import io.mxbridge.optim.MxOptimizer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** Gradient descent by an optimizer. It gets the rows' mean gradient, so that its rate suits any number of them. */
final class OptimizerDescent implements Descent {
    private final LeastSquares objective;
    private final MxGradientUpdater updater;
    private final INDArray weights;
    private final INDArray gradient;
    private int iteration;

    OptimizerDescent(LeastSquares objective, MxOptimizer optimizer) {
        this.objective = objective;
        int features = objective.problem().features();
        long stateSize = optimizer.stateSize(features);
        updater = optimizer.instantiate(stateSize == 0 ? null : zeros(stateSize), true);
        weights = zeros(features);
        gradient = zeros(features);
    }

    @Override
    public Step step() {
        LeastSquares.Sample sample = objective.at(weights.data().asDouble());
        gradient.data().setData(Vectors.scaled(1.0 / objective.problem().rows(), sample.gradient()));
        updater.applyToWeights(weights, gradient, iteration++, 0);
        return sample.leadingTo(weights.data().asDouble(), Vectors.norm(sample.gradient()));
    }

    private static INDArray zeros(long length) {
        return NdArrays.detached(() -> Nd4j.zeros(DataType.DOUBLE, length));
    }
}
