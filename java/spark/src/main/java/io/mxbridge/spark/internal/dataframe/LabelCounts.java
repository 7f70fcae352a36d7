package io.mxbridge.spark.internal.dataframe;

import io.mxbridge.model.internal.cell.ClassReader;
import io.mxbridge.model.internal.cell.Spelling;
import java.io.Serializable;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/** How often each value of a classifier's label occurs, and from that its two classes. */
final class LabelCounts implements Serializable {
    private static final long serialVersionUID = 1L;
    /** Spellings that differ can be one class, so more than two values are kept. */
    private static final int MOST_VALUES = 32;

    private static final int MOST_SHOWN = 5;

    /** By value: its rows, and their weight. */
    private final HashMap<Object, double[]> counts = new HashMap<>();

    void add(Object value, double rows, double weight) {
        if (counts.size() <= MOST_VALUES) {
            double[] count = counts.computeIfAbsent(tidy(value), unused -> new double[2]);
            count[0] += rows;
            count[1] += weight;
        }
    }

    void add(LabelCounts other) {
        other.counts.forEach((value, count) -> add(value, count[0], count[1]));
    }

    /** The negative and the positive class, as a local fit orders and names them. */
    List<String> classes(String name) {
        List<Object> values = counts.keySet().stream()
                .filter(Objects::nonNull)
                .sorted(LabelCounts::compare)
                .toList();
        if (values.size() > 2) { // any two values are a fair pair, even "NA" and "EU"
            Map<String, Object> firsts = new TreeMap<>();
            values.stream()
                    .filter(value -> ClassReader.classOf(value) != null)
                    .forEach(value -> firsts.putIfAbsent(ClassReader.classOf(value), value));
            values = ClassReader.ordered(List.copyOf(firsts.keySet())).stream()
                    .map(firsts::get)
                    .toList();
        }
        List<String> names = values.stream()
                .map(value -> value instanceof String text ? text : Spelling.TEXT.of(value))
                .toList();
        if (names.size() != 2 || counts.size() > MOST_VALUES) {
            throw new IllegalArgumentException("the label " + Spelling.quoted(name) + " must hold two classes, got "
                    + names.stream().limit(MOST_SHOWN).map(Spelling::quoted).toList()
                    + (names.size() < 2 ? "" : ": use FMRegressor for a quantity"));
        }
        return names;
    }

    /** The positive class's share of the weight, provided that every row has one of these classes. */
    double share(String name, List<String> classes) {
        ClassReader reader = new ClassReader(classes);
        double[] weights = new double[2];
        long missing = 0;
        boolean unweighted = counts.values().stream().allMatch(count -> count[0] == count[1]);
        for (Map.Entry<Object, double[]> count : counts.entrySet()) {
            double target = reader.target(count.getKey());
            if (target < 0) {
                throw new IllegalArgumentException("the label " + Spelling.quoted(name) + " must be one of " + classes
                        + ", got " + Spelling.quoted(count.getKey()));
            } else if (Double.isNaN(target)) {
                missing += (long) count.getValue()[0];
            } else {
                weights[(int) target] += count.getValue()[1];
            }
        }
        if (missing > 0) {
            throw new IllegalArgumentException("the label " + Spelling.quoted(name) + " is missing in " + missing
                    + " rows: fill it in, or remove those rows");
        }
        // Sums of fractions depend on where the partitions are cut. Rounding keeps that out of the model's bits.
        double share = weights[1] / (weights[0] + weights[1]);
        return unweighted ? share : (float) share;
    }

    private static Object tidy(Object value) {
        if (value instanceof String text) {
            return text.isBlank() ? null : text.strip();
        }
        return value instanceof Number number && Double.isNaN(number.doubleValue()) ? null : value;
    }

    /** Text goes by code points, as in Python. */
    @SuppressWarnings("unchecked")
    private static int compare(Object left, Object right) {
        return left instanceof String text
                ? Arrays.compare(
                        text.codePoints().toArray(),
                        ((String) right).codePoints().toArray())
                : ((Comparable<Object>) left).compareTo(right);
    }
}
