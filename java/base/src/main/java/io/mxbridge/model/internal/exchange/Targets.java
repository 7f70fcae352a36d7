package io.mxbridge.model.internal.exchange;

import java.io.Serializable;

/**
 * What the rows of a batch should score. The first two arrays may be longer than it.
 *
 * @param weights how much each row counts
 * @param pulls the same, lessened for a row with a value far out
 */
public record Targets(double[] labels, float[] weights, float[] pulls) implements Serializable {
    public int size() {
        return pulls.length;
    }

    /** The sum of the weights. */
    public double weight() {
        double sum = 0;
        for (int row = 0; row < size(); row++) {
            sum += weights[row];
        }
        return sum;
    }
}
