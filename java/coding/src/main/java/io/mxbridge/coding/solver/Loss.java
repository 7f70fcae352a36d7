package io.mxbridge.coding.solver;

/** What one row costs, as a function of its linear score z, with that function's first two derivatives. */
enum Loss {
    SQUARED {
        @Override
        double value(double z, double label) {
            return (z - label) * (z - label) / 2;
        }

        @Override
        double slope(double z, double label) {
            return z - label;
        }

        @Override
        double curvature(double z) {
            return 1;
        }
    },

    /** Labels are 0 and 1. */
    LOGISTIC {
        @Override
        double value(double z, double label) {
            double margin = (2 * label - 1) * z;
            return Math.max(-margin, 0) + Math.log1p(Math.exp(-Math.abs(margin)));
        }

        @Override
        double slope(double z, double label) {
            double sign = 2 * label - 1;
            return -sign / (1 + Math.exp(sign * z));
        }

        @Override
        double curvature(double z) {
            double odds = Math.exp(-Math.abs(z));
            return odds / ((1 + odds) * (1 + odds));
        }
    };

    abstract double value(double z, double label);

    abstract double slope(double z, double label);

    abstract double curvature(double z);

    double total(double[] scores, double[] labels) {
        double sum = 0;
        for (int row = 0; row < scores.length; row++) {
            sum += value(scores[row], labels[row]);
        }
        return sum;
    }

    double[] slopes(double[] scores, double[] labels) {
        double[] slopes = new double[scores.length];
        for (int row = 0; row < scores.length; row++) {
            slopes[row] = slope(scores[row], labels[row]);
        }
        return slopes;
    }
}
