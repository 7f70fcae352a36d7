package io.mxbridge.model.internal;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.text.Normalizer;
import java.util.Collection;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * The one spelling of a value, so that it is the same key whether it came from CSV, Parquet, a data frame or Java.
 *
 * <p>Keys are hashes of this text, which makes it a stored format.
 */
public final class FieldText {
    private static final Pattern WHOLE_WITH_POINT = Pattern.compile("(0|-?[1-9][0-9]*)\\.0");

    private FieldText() {}

    /** Returns a value's text, or null if it is missing: null, blank or NaN. */
    public static String of(Object value) {
        if (value == null) {
            return null;
        }
        if (value instanceof Double || value instanceof Float) {
            return ofFloat((Number) value);
        }
        if (value instanceof BigDecimal decimal) {
            return decimal.stripTrailingZeros().toPlainString();
        }
        if (value instanceof Collection
                || value instanceof Map
                || value.getClass().isArray()) {
            throw new IllegalArgumentException(
                    "a field takes one value, got a " + value.getClass().getSimpleName());
        }
        String text = tidy(value.toString());
        if (text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false")) {
            return text.toLowerCase(Locale.ROOT);
        }
        // pandas writes 42 as 42.0 when its column has a gap.
        if (text.endsWith(".0") && WHOLE_WITH_POINT.matcher(text).matches()) {
            return text.substring(0, text.length() - 2);
        }
        return text.isEmpty() ? null : text;
    }

    /** Returns the form in which a field's name is compared and hashed. */
    public static String ofName(String name) {
        return tidy(name).toLowerCase(Locale.ROOT);
    }

    private static String tidy(String text) {
        String composed = Normalizer.normalize(text, Normalizer.Form.NFC);
        return composed.replace('\u00a0', ' ').trim();
    }

    /** A whole number is written in full, and any other as Python's {@code repr} writes it. */
    private static String ofFloat(Number number) {
        double value = number.doubleValue();
        if (!Double.isFinite(value)) {
            return Double.isNaN(value) ? null : value > 0 ? "inf" : "-inf";
        }
        BigDecimal exact = new BigDecimal(value);
        if (value == Math.rint(value)) {
            return exact.toBigInteger().toString();
        }
        // Double.toString is not always the shortest before JDK 19, so keys would depend on the JDK.
        BigDecimal shortest;
        int digits = 0;
        do {
            shortest = exact.round(new MathContext(++digits, RoundingMode.HALF_EVEN));
        } while (value != (number instanceof Float ? shortest.floatValue() : shortest.doubleValue()));
        int exponent = shortest.precision() - shortest.scale() - 1;
        return exponent >= -4
                ? shortest.toPlainString()
                : String.format(
                        Locale.ROOT,
                        "%se-%02d",
                        shortest.movePointLeft(exponent).toPlainString(),
                        -exponent);
    }
}
