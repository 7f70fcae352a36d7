package io.mxbridge.model.internal.schema;

import java.io.Serializable;
import java.util.List;

/**
 * What a model predicts. For the raw score {@code s}, a number is {@code center + scale·s}, and the positive
 * class has the probability {@code sigmoid(center + s)}. So an untrained model predicts the best constant, and one
 * learning rate suits labels of any unit.
 *
 * @param classes the negative and the positive class, or nothing if the label is a number
 * @param usualWeight what the rows' weights are divided by, so that one learning rate suits weights of any unit too
 */
public record Label(String name, List<String> classes, double center, double scale, double usualWeight)
        implements Serializable {
    private static final double RAREST = 1e-4;

    public Label {
        classes = List.copyOf(classes);
        if (name == null) {
            throw new IllegalArgumentException("the label needs a name, got null");
        }
        if (!classes.isEmpty() && (classes.size() != 2 || classes.get(0).equals(classes.get(1)))) {
            throw new IllegalArgumentException("a classifier needs two different classes, got " + classes);
        }
        Scales.checkScaling(name, center, scale);
        if (!(usualWeight > 0 && Double.isFinite(usualWeight))) {
            throw new IllegalArgumentException("the mean weight must be positive, got " + usualWeight);
        }
    }

    /** A label for logistic loss, of which about {@code positiveShare} of the rows are positive. */
    public static Label binary(String name, String negative, String positive, double positiveShare) {
        if (!(positiveShare >= 0 && positiveShare <= 1)) {
            throw new IllegalArgumentException("the share of positive rows must be in [0, 1], got " + positiveShare);
        }
        double share = Math.min(Math.max(positiveShare, RAREST), 1 - RAREST);
        return new Label(name, List.of(negative, positive), StrictMath.log(share / (1 - share)), 1, 1);
    }

    /** A label for squared loss. */
    public static Label numeric(String name, double mean, double stddev) {
        return new Label(name, List.of(), mean, Scales.scaleFor(mean, stddev), 1);
    }

    /** The same numeric label with another scale. */
    public Label scaled(double mean, double stddev) {
        return numeric(name, mean, stddev).weighted(usualWeight);
    }

    /** The same label for rows of this mean weight. */
    public Label weighted(double mean) {
        return new Label(name, classes, center, scale, mean);
    }

    /** Whether the loss is logistic. */
    public boolean binary() {
        return !classes.isEmpty();
    }

    /** Returns the number or probability that an output stands for. */
    public double prediction(double output) {
        // StrictMath gives every executor and every JDK the same bits.
        return binary() ? 1 / (1 + StrictMath.exp(-center - output)) : center + scale * output;
    }

    /** Returns the derivative by the output of the log loss, or of half the squared error in units of the scale. */
    public double slope(double prediction, double label) {
        return (prediction - label) / scale;
    }

    /** Returns the log loss, or the squared error in the label's own unit. */
    public double loss(double prediction, double label) {
        return binary()
                ? -Math.log(Math.max(label == 1 ? prediction : 1 - prediction, 1e-15))
                : (prediction - label) * (prediction - label);
    }
}
