package io.mxbridge.model.internal;

import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;

/** The values of numeric fields and labels. */
final class Numbers {
    private static final double LARGEST = 1e30;
    private static final Set<String> MISSING = Set.of("?", "na", "n/a", "#n/a", "nan", "null", "none", "\\n");
    // Double.parseDouble alone also takes 3f, 2d and hexadecimal.
    private static final Pattern DECIMAL = Pattern.compile("[+-]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([eE][+-]?[0-9]+)?");

    private Numbers() {}

    /** Returns a raw value as a number, or NaN if it is missing. */
    static double parse(String name, Object value) {
        double number = value instanceof Number given ? given.doubleValue() : parseText(name, FieldText.of(value));
        if (Math.abs(number) > LARGEST) {
            throw new IllegalArgumentException("'" + name + "' must be within ±1e30, got " + value);
        }
        return number;
    }

    /** Returns what to divide a column by. A constant one has a deviation of zero, or of rounding errors. */
    static double scaleFor(double mean, double stddev) {
        return stddev >= 0 && stddev <= 1e-14 * Math.abs(mean) ? Math.max(Math.abs(mean), 1) : stddev;
    }

    static void checkScaling(String name, double center, double scale) {
        if (!Double.isFinite(center) || !Double.isFinite(scale) || scale <= 0) {
            throw new IllegalArgumentException("'" + name + "' needs a finite mean and a positive standard deviation,"
                    + " got " + center + " and " + scale);
        }
    }

    private static double parseText(String name, String text) {
        if (text == null || MISSING.contains(text.toLowerCase(Locale.ROOT))) {
            return Double.NaN;
        }
        if (text.equals("true") || text.equals("false")) {
            return text.equals("true") ? 1 : 0;
        }
        if (!DECIMAL.matcher(text).matches()) {
            throw new IllegalArgumentException("'" + name + "' must be a number such as -12.5, got '" + text + "'");
        }
        return Double.parseDouble(text);
    }
}
