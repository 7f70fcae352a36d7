package io.mxbridge.spark.internal.dataframe;

import java.io.Serializable;
import java.math.BigDecimal;
import java.math.RoundingMode;

/** The mean and deviation of some weighted numbers, by the formula of Chan, Golub and LeVeque. */
final class NumberSummary implements Serializable {
    private static final long serialVersionUID = 1L;
    private static final int DIGITS = 6;

    private double weight;
    private double mean;
    private double squares;

    /** NaN is passed over. */
    void add(double number, double itsWeight) {
        if (!Double.isNaN(number)) {
            add(itsWeight, number, 0);
        }
    }

    void add(NumberSummary other) {
        add(other.weight, other.mean, other.squares);
    }

    boolean isEmpty() {
        return weight == 0;
    }

    double mean() {
        return rounded(mean);
    }

    double stddev() {
        return rounded(Math.sqrt(squares / weight));
    }

    private void add(double otherWeight, double otherMean, double otherSquares) {
        if (otherWeight > 0) {
            double gap = otherMean - mean;
            double share = otherWeight / (weight + otherWeight);
            squares += otherSquares + gap * gap * weight * share;
            mean += gap * share;
            weight += otherWeight;
        }
    }

    /** Spark cuts the rows, and adds the pieces up, in any way. Rounding keeps that out of the model's bits. */
    private double rounded(double value) {
        double size = squares > 0 ? Math.sqrt(squares / weight) : mean == 0 ? 1 : Math.abs(mean);
        return new BigDecimal(value)
                .setScale(DIGITS - (int) Math.ceil(Math.log10(size)), RoundingMode.HALF_EVEN)
                .doubleValue();
    }
}
