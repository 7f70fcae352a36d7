package io.mxbridge.table;

import io.mxbridge.internal.Internal;
import io.mxbridge.internal.Ranges;
import io.mxbridge.internal.RowRandom;
import java.io.Serializable;
import java.util.LinkedHashMap;
import java.util.Map;
import org.nd4j.shade.jackson.annotation.JsonCreator;
import org.nd4j.shade.jackson.annotation.JsonValue;

/** How the weights of a new row are drawn. Each parameter is at most 1e15 in magnitude. */
public final class Initializer implements Serializable {
    private static final long serialVersionUID = 1L;
    private static final double LIMIT = 1e15;

    private enum Kind {
        CONSTANT("constant", "value", null),
        UNIFORM("uniform", "minval", "maxval"),
        NORMAL("normal", "mean", "stddev"),
        TRUNCATED_NORMAL("truncated_normal", "mean", "stddev");

        private final String label;
        private final String first;
        private final String second;

        Kind(String label, String first, String second) {
            this.label = label;
            this.first = first;
            this.second = second;
        }
    }

    private final Kind kind;
    private final double first;
    private final double second;

    private Initializer(Kind kind, double first, double second) {
        this.kind = kind;
        this.first = Ranges.closed(kind.first, first, -LIMIT, LIMIT);
        this.second = Ranges.closed(kind.second, second, kind == Kind.UNIFORM ? first : 0, LIMIT);
    }

    /** All zeros, as biases and linear weights want. */
    public static Initializer zeros() {
        return constant(0);
    }

    /** One value everywhere. */
    public static Initializer constant(double value) {
        return new Initializer(Kind.CONSTANT, value, 0);
    }

    /** Uniform between the two bounds. */
    public static Initializer uniform(double minval, double maxval) {
        return new Initializer(Kind.UNIFORM, minval, maxval);
    }

    /** Normal. */
    public static Initializer normal(double mean, double stddev) {
        return new Initializer(Kind.NORMAL, mean, stddev);
    }

    /** Normal, with values beyond two standard deviations drawn again, as in TensorFlow. */
    public static Initializer truncatedNormal(double mean, double stddev) {
        return new Initializer(Kind.TRUNCATED_NORMAL, mean, stddev);
    }

    /** Draws one weight. */
    @Internal
    public float draw(RowRandom random) {
        return (float)
                switch (kind) {
                    case CONSTANT -> first;
                    case UNIFORM -> first + random.uniform() * (second - first);
                    case NORMAL -> first + random.normal() * second;
                    case TRUNCATED_NORMAL -> first + withinTwo(random) * second;
                };
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Initializer that && stored().equals(that.stored());
    }

    @Override
    public int hashCode() {
        return stored().hashCode();
    }

    @Override
    public String toString() {
        String rest = kind.second == null ? "" : ", " + kind.second + "=" + second;
        return kind.label + "(" + kind.first + "=" + first + rest + ")";
    }

    private static double withinTwo(RowRandom random) {
        double value = random.normal();
        while (Math.abs(value) > 2) {
            value = random.normal();
        }
        return value;
    }

    @JsonValue
    private Map<String, Object> stored() {
        Map<String, Object> stored = new LinkedHashMap<>();
        stored.put("kind", kind.label);
        stored.put(kind.first, first);
        if (kind.second != null) {
            stored.put(kind.second, second);
        }
        return stored;
    }

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    private static Initializer fromStored(Map<String, Object> stored) {
        for (Kind kind : Kind.values()) {
            if (kind.label.equals(stored.get("kind"))
                    && stored.get(kind.first) instanceof Number first
                    && stored.getOrDefault(kind.second, kind.second == null ? 0 : null) instanceof Number second) {
                return new Initializer(kind, first.doubleValue(), second.doubleValue());
            }
        }
        throw new IllegalArgumentException("there is no initializer " + stored);
    }
}
