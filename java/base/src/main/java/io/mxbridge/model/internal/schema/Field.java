package io.mxbridge.model.internal.schema;

import io.mxbridge.internal.JsonValue;
import io.mxbridge.model.internal.cell.KeyReader;
import io.mxbridge.model.internal.cell.NumberReader;
import io.mxbridge.model.internal.cell.Spelling;
import java.io.Serializable;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** One input column, and how its values become features. */
public sealed interface Field extends Serializable {
    String name();

    /** How its values are written before they are hashed. */
    default Spelling spelling() {
        return Spelling.TEXT;
    }

    /** Whether its cell holds a number. */
    default boolean numeric() {
        return this instanceof Line || this instanceof Quantity;
    }

    /** Whether its cell holds a count of entries, which follow the row's cells. */
    default boolean multi() {
        return this instanceof Bag || this instanceof Vector;
    }

    /** How many categorical fields it weighs as: about the sum of its {@code x²} in a row. */
    default int width() {
        return 1;
    }

    default KeyReader keyReader() {
        return new KeyReader(name(), spelling());
    }

    /** Every distinct value has weights of its own. */
    record Category(String name, Spelling spelling) implements Field {}

    /** One set of weights, which {@code (value - center) / scale} multiplies. */
    record Line(String name, double center, double scale, Spelling spelling) implements Field {
        public Line {
            Scales.checkScaling(name, center, scale);
        }
    }

    /**
     * A number, whose effect is a curve.
     *
     * @param guessed whether nobody said that it is numeric. Text that is no number is then a key, and not an error
     */
    record Quantity(String name, Curve curve, boolean guessed) implements Field {
        /** The same field with another curve. */
        public Quantity with(Curve other) {
            return new Quantity(name, other, guessed);
        }
    }

    /** A set of {@code n} values, from a list or from separated text. Each is a feature with {@code x = 1/√n}. */
    record Bag(String name, String separator) implements Field {
        public static final String USUAL_SEPARATOR = "|";

        public Bag {
            if (separator == null || separator.isEmpty()) {
                throw new IllegalArgumentException("the separator of '" + name + "' must not be empty");
            }
        }
    }

    /** A sparse vector. Each index is a feature, whose {@code x} is its value. */
    record Vector(String name, VectorScales scales) implements Field {
        @Override
        public int width() {
            return scales.width();
        }
    }

    static Field categorical(String name) {
        return new Category(name, Spelling.TEXT);
    }

    /** A straight line in a standardised number. */
    static Field line(String name, double mean, double stddev) {
        return new Line(name, mean, Scales.scaleFor(mean, stddev), Spelling.TEXT);
    }

    /** Guesses a field from its first values, of which there are up to {@link Spelling#SAMPLE_ROWS}. */
    static Field suiting(String name, Collection<?> sample) {
        return suiting(name, sample, new NumberReader('.', false));
    }

    /** The same for text whose numbers are read in this way. What {@link Schema#fitted} measures is left empty. */
    static Field suiting(String name, Collection<?> sample, NumberReader numbers) {
        if (sample.stream().anyMatch(value -> value instanceof Map)) {
            return new Vector(name, VectorScales.NONE);
        }
        if (sample.stream().anyMatch(value -> value instanceof Collection)) {
            return new Bag(name, Bag.USUAL_SEPARATOR);
        }
        return numbers.areFractional(name, sample)
                ? new Quantity(name, Curve.NONE, true)
                : new Category(name, Spelling.suiting(sample));
    }

    /** Reads what {@link #toJson} wrote. Models of versions 1 and 2 name no kind. */
    static Field fromJson(JsonValue node, int version) {
        String name = node.required("name").asText();
        String kind = node.path("kind").asText(node.path("numeric").asBoolean() ? "line" : "category");
        Spelling spelling = version == 1
                ? Spelling.VERSION_1
                : Spelling.valueOf(node.path("spelling").asText("text").toUpperCase(Locale.ROOT));
        double center = node.path("center").asDouble(0);
        return switch (kind) {
            case "category" -> new Category(name, spelling);
            case "line" ->
                new Line(
                        name, center, Scales.scaleFor(center, node.path("scale").asDouble(1)), spelling);
            case "curve" ->
                new Quantity(name, Curve.fromJson(node), node.path("guessed").asBoolean());
            case "bag" -> new Bag(name, node.path("separator").asText(Bag.USUAL_SEPARATOR));
            case "vector" -> new Vector(name, VectorScales.fromJson(node));
            default ->
                throw new IllegalArgumentException("a field's kind must be one of "
                        + List.of("category", "line", "curve", "bag", "vector") + ", got " + Spelling.quoted(kind));
        };
    }

    /** As plain values, for {@link JsonValue#write}. */
    default Map<String, Object> toJson() {
        Map<String, Object> node = JsonValue.object("name", name(), "numeric", numeric());
        if (this instanceof Line line) {
            node.putAll(JsonValue.object("kind", "line", "center", line.center, "scale", line.scale));
        } else if (this instanceof Quantity quantity) {
            node.putAll(JsonValue.object("kind", "curve", "guessed", quantity.guessed));
            node.putAll(quantity.curve.toJson());
        } else if (this instanceof Bag bag) {
            node.putAll(JsonValue.object("kind", "bag", "separator", bag.separator));
        } else if (this instanceof Vector vector) {
            node.put("kind", "vector");
            node.putAll(vector.scales.toJson());
        } else {
            node.putAll(JsonValue.object(
                    "kind", "category", "spelling", spelling().name().toLowerCase(Locale.ROOT)));
        }
        return node;
    }
}
