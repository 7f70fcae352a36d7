package io.mxbridge.coding.frame;

/** Identities one above the other, scaled to be tight. */
record Copies(int columns, int count) implements Transform {
    @Override
    public int rows() {
        return count * columns;
    }

    @Override
    public double[] forward(double[] x, int width) {
        double scale = 1 / Math.sqrt(count);
        double[] y = new double[count * x.length];
        for (int i = 0; i < y.length; i++) {
            y[i] = x[i % x.length] * scale;
        }
        return y;
    }

    @Override
    public double[] backward(double[] y, int width) {
        double scale = 1 / Math.sqrt(count);
        double[] x = new double[y.length / count];
        for (int i = 0; i < y.length; i++) {
            x[i % x.length] += y[i] * scale;
        }
        return x;
    }
}
