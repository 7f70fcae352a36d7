package io.mxbridge.internal;

import java.math.BigDecimal;

/** Range checks. Each returns its value, or throws the message that Java and Python users both see. */
public final class Ranges {
    private Ranges() {}

    /** Requires {@code low <= value <= high}. */
    public static double closed(String name, double value, double low, double high) {
        return require(value >= low && value <= high, name, value, "[", low, high, "]");
    }

    /** Requires {@code low <= value <= high}. */
    public static long closed(String name, long value, long low, long high) {
        if (value < low || value > high) {
            String range = high == Long.MAX_VALUE ? "at least " + low : "in [" + low + ", " + high + "]";
            throw new IllegalArgumentException(name + " must be " + range + ", got " + value);
        }
        return value;
    }

    /** Requires {@code low < value < high}. */
    public static double open(String name, double value, double low, double high) {
        return require(value > low && value < high, name, value, "(", low, high, ")");
    }

    /** Requires {@code 0 < value <= high}. */
    public static double positive(String name, double value, double high) {
        return require(value > 0 && value <= high, name, value, "(", 0, high, "]");
    }

    /** Requires text of 1 to {@code longest} characters. */
    public static String text(String name, String value, int longest) {
        int length = value == null ? 0 : value.codePointCount(0, value.length());
        if (length < 1 || length > longest) {
            throw new IllegalArgumentException(name + " must have 1 to " + longest + " characters, got " + length);
        }
        return value;
    }

    private static double require(
            boolean holds, String name, double value, String opening, double low, double high, String closing) {
        if (!holds) {
            throw new IllegalArgumentException(
                    name + " must be in " + opening + plain(low) + ", " + plain(high) + closing + ", got " + value);
        }
        return value;
    }

    private static String plain(double bound) {
        return BigDecimal.valueOf(bound).stripTrailingZeros().toPlainString();
    }
}
