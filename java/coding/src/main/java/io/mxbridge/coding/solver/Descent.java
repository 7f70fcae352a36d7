package io.mxbridge.coding.solver;

import io.mxbridge.coding.solver.internal.Point;
import java.util.BitSet;

/** A method in progress, from {@link Problem#start()}. */
interface Descent {
    Step step();

    /** Each worker's own weights, where the workers have any. */
    default double[][] models() {
        return new double[0][];
    }

    /**
     * One iteration.
     *
     * @param point where it ended
     * @param objective the responders' estimate of the objective where it began
     * @param steepness their estimate of the gradient's norm there
     */
    record Step(Point point, BitSet responders, double objective, double steepness) {}
}
