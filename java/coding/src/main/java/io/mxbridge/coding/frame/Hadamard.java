package io.mxbridge.coding.frame;

/** Sylvester's orthonormal Hadamard matrix, whose order is a power of 2. It is symmetric, and column 0 is constant. */
record Hadamard(int order) implements Transform {
    static final double ROOT_HALF = Math.sqrt(0.5);

    @Override
    public int rows() {
        return order;
    }

    @Override
    public int columns() {
        return order;
    }

    @Override
    public double[] forward(double[] x, int width) {
        transformEachRun(x, width);
        return x;
    }

    @Override
    public double[] backward(double[] y, int width) {
        return forward(y, width);
    }

    /** The fast Walsh–Hadamard transform, in place, of every run of {@link #order} rows. */
    void transformEachRun(double[] x, int width) {
        for (int gap = width; gap < order * width; gap *= 2) {
            for (int start = 0; start < x.length; start += 2 * gap) {
                for (int i = start; i < start + gap; i++) {
                    double upper = x[i];
                    double lower = x[i + gap];
                    x[i] = (upper + lower) * ROOT_HALF;
                    x[i + gap] = (upper - lower) * ROOT_HALF;
                }
            }
        }
    }
}
