package io.mxbridge.coding;

import java.io.Serializable;
import java.util.Arrays;

/** An immutable sparse vector: a worker's weights over parts, or a decoder's over workers. Most codes' are real. */
public final class Weights implements Serializable {
    private static final long serialVersionUID = 1L;

    private final int[] indices;
    private final double[] real;
    private final double[] imaginary;

    private Weights(int[] indices, double[] real, double[] imaginary) {
        if (real.length != indices.length || imaginary.length != indices.length) {
            throw new IllegalArgumentException("each of the %d indices needs one value, got %d real and %d imaginary"
                    .formatted(indices.length, real.length, imaginary.length));
        }
        this.indices = indices.clone();
        this.real = real.clone();
        this.imaginary = imaginary.clone();
    }

    /** The same real value at each of some distinct indices. */
    public static Weights uniform(int[] indices, double value) {
        double[] values = new double[indices.length];
        Arrays.fill(values, value);
        return of(indices, values);
    }

    /** Real values at distinct indices. */
    public static Weights of(int[] indices, double[] values) {
        return new Weights(indices, values, new double[indices.length]);
    }

    /** Complex values at distinct indices. */
    public static Weights of(int[] indices, double[] real, double[] imaginary) {
        return new Weights(indices, real, imaginary);
    }

    /** How many entries are stored. */
    public int size() {
        return indices.length;
    }

    /** The part or worker that an entry belongs to. */
    public int index(int entry) {
        return indices[entry];
    }

    /** The real part of an entry. */
    public double real(int entry) {
        return real[entry];
    }

    /** The imaginary part of an entry. */
    public double imaginary(int entry) {
        return imaginary[entry];
    }

    /** Whether any entry has an imaginary part. */
    public boolean isComplex() {
        return Arrays.stream(imaginary).anyMatch(value -> value != 0);
    }

    double magnitude(int entry) {
        return Math.hypot(real[entry], imaginary[entry]);
    }
}
