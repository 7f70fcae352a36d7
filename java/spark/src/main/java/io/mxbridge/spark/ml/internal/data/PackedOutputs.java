package io.mxbridge.spark.ml.internal.data;

import io.mxbridge.model.internal.exchange.Outputs;
import java.io.Serializable;
import java.util.Iterator;

/**
 * The {@link Outputs} of some shards as they travel, in float32: {@code factors + 1} numbers for each row.
 *
 * @param digest of the rows that they are for
 */
public record PackedOutputs(long digest, float[] terms, float[] factorSums) implements Serializable {
    public static PackedOutputs of(long digest, Outputs outputs) {
        return new PackedOutputs(digest, narrow(outputs.terms()), narrow(outputs.factorSums()));
    }

    /** Adds up those of different shards, in the order given. */
    public static Outputs sum(long digest, Iterator<PackedOutputs> parts) {
        Outputs total = parts.next().unpack(digest);
        parts.forEachRemaining(part -> total.add(part.unpack(digest)));
        return total;
    }

    /** Refuses to mix two computations of a batch that gave different rows. */
    public static void requireSameRows(long digest, long other) {
        if (digest != other) {
            throw new IllegalArgumentException("the data gave other rows when Spark computed a lost part of it again:"
                    + " write it out or checkpoint it first");
        }
    }

    public static float[] narrow(double[] values) {
        float[] floats = new float[values.length];
        for (int at = 0; at < floats.length; at++) {
            floats[at] = (float) values[at];
        }
        return floats;
    }

    public static double[] widen(float[] values) {
        double[] doubles = new double[values.length];
        for (int at = 0; at < doubles.length; at++) {
            doubles[at] = values[at];
        }
        return doubles;
    }

    public Outputs unpack(long expected) {
        requireSameRows(digest, expected);
        return new Outputs(widen(terms), widen(factorSums));
    }
}
