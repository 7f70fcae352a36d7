package io.mxbridge.coding.frame;

import io.mxbridge.coding.internal.Limits;
import java.util.Locale;
import java.util.Random;
import java.util.SplittableRandom;

/** The kinds of encoding. Each exists for any number of columns, which is the number of rows that it encodes. */
public enum Frame {
    /**
     * Sparse, tight, and applied fast. It is equiangular, with v² rows, when it has v(v − 1)/2 columns and v is a power
     * of 2. Between those sizes it has 2 to 6 times as many rows as columns.
     */
    STEINER,

    /** Dense and tight. It is equiangular, with q + 1 rows, when it has (q + 1)/2 columns and q is a prime 4j + 1. */
    PALEY,

    /** Random columns of a Hadamard matrix of 2 to 4 times as many rows. Tight, and applied fast. */
    HADAMARD,

    /** Random columns of a Haar matrix of 2 to 4 times as many rows. Tight, and applied fast. */
    HAAR,

    /** Independent normal entries in twice as many rows. SᵀS = I only on average, which biases a fit of rows. */
    GAUSSIAN,

    /** The baseline that holds each row twice: two identities, one above the other, over √2. */
    REPLICATION,

    /** The baseline with no redundancy. */
    IDENTITY;

    private static final int MAX_COLUMNS = 1 << 24;

    /** Draws S with up to 2²⁴ columns, or 4096 for the Paley and Gaussian frames. The same seed gives the same matrix. */
    public Encoder encoder(int columns, long seed) {
        int most = this == PALEY || this == GAUSSIAN ? Limits.MAX_DENSE_COLUMNS : MAX_COLUMNS;
        if (columns < 1 || columns > most) {
            throw new IllegalArgumentException(
                    "columns must be in [1, " + most + "] for the " + this + " frame, got " + columns);
        }
        // Random's algorithms are the same in every JVM, but its first draws from neighbouring seeds are alike.
        Random random = new Random(new SplittableRandom(seed).nextLong());
        int order = Integer.highestOneBit(2 * columns - 1) << 1;
        return switch (this) {
            case STEINER -> Encoder.sampled(Steiner.withAtLeast(columns), columns, random);
            case PALEY -> Encoder.sampled(Dense.paleyWithAtLeast(columns), columns, random);
            case HADAMARD -> Encoder.sampled(new Hadamard(order), columns, random);
            case HAAR -> Encoder.sampled(new Haar(order), columns, random);
            case GAUSSIAN -> Encoder.whole(Dense.gaussian(columns, random));
            case REPLICATION -> Encoder.whole(new Copies(columns, 2));
            case IDENTITY -> Encoder.whole(new Copies(columns, 1));
        };
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
