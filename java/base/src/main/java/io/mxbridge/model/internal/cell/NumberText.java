package io.mxbridge.model.internal.cell;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Collection;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The one text of a number that is a category: its digits in full, with no trailing zeros, or from below 0.0001 with an
 * exponent, as in {@code 1e-05}. A float stands for the shortest decimal that gives it back, which is what programs
 * write into files.
 */
final class NumberText {
    /** Enough for any double in full. The time to parse a number grows with the square of its length. */
    static final int LONGEST = 400;

    /** With a plus sign or a leading zero, the text is more likely an id. An older Arrow writes 0.E-10. */
    private static final Pattern NUMBER = Pattern.compile(
            "-?(?<whole>0|[1-9]\\d*+)(?<fraction>\\.\\d++|\\.(?=[eE][+-]))?([eE](?<sign>[+-])?(?<power>\\d{1,3}))?");

    private static final Pattern INFINITY = Pattern.compile("-?inf(inity)?", Pattern.CASE_INSENSITIVE);
    private static final Pattern WHOLE_WITH_POINT = Pattern.compile("(0|-?[1-9][0-9]*+)\\.0");
    /** No program writes a smaller whole number as 1e15, while that is a likely id in hexadecimal. */
    private static final int LEAST_BARE_POWER = 16;

    private NumberText() {}

    static String of(BigDecimal number) {
        BigDecimal bare = number.stripTrailingZeros();
        int power = bare.precision() - bare.scale() - 1;
        return power >= -4 && power < LONGEST
                ? bare.toPlainString()
                : String.format(
                        Locale.ROOT, "%se%+03d", bare.scaleByPowerOfTen(-power).toPlainString(), power);
    }

    /** Returns null for NaN. */
    static String ofFloat(Number number) {
        // Beside a power of two, the shortest decimal may not be the nearest of its length.
        return ofFloat(number, RoundingMode.HALF_EVEN, RoundingMode.UP);
    }

    /** Version 1 wrote every digit of a whole float. */
    static String ofVersion1(Number number) {
        double value = number.doubleValue();
        return Double.isFinite(value) && value == Math.rint(value)
                ? of(new BigDecimal(value))
                : ofFloat(number, RoundingMode.HALF_EVEN);
    }

    /**
     * Returns the one text of the number that this text writes, or null if it writes none.
     *
     * @param surely whether the field holds only numbers. Otherwise text that may be a name is not taken for a number
     */
    static String respelt(String text, boolean surely) {
        if (surely && INFINITY.matcher(text).matches()) {
            return text.startsWith("-") ? "-inf" : "inf";
        }
        Matcher parts = NUMBER.matcher(text);
        if (text.length() > LONGEST || !parts.matches() || (!surely && mayBeAName(parts))) {
            return null;
        }
        BigDecimal number = new BigDecimal(text).stripTrailingZeros();
        // NumPy, and Java before 19, write a double with an exponent and a few more digits than it needs.
        boolean overlong = parts.group("power") != null && number.precision() >= 16 && number.precision() <= 19;
        return overlong ? ofFloat(number.doubleValue()) : of(number);
    }

    /** pandas writes 42 as 42.0 when its column has a gap. */
    static String respeltAsVersion1(String text) {
        return WHOLE_WITH_POINT.matcher(text).matches() ? text.substring(0, text.length() - 2) : text;
    }

    static boolean isNaN(String text) {
        return text.equalsIgnoreCase("nan");
    }

    /**
     * Whether these are the values of a column of floats or decimals. Whole numbers and those with one decimal do not
     * tell, since versions begin so. Neither do 1.9 and 1.10 together, as a program pads all its numbers or none.
     */
    static boolean areNumbers(Collection<?> sample) {
        Set<Integer> decimals = new HashSet<>();
        boolean padded = false;
        boolean telling = false;
        for (Object value : sample) {
            if (value instanceof Number) {
                return true;
            }
            String text = value instanceof String given ? Spelling.tidy(given) : "";
            Matcher parts = NUMBER.matcher(text);
            if (text.length() <= LONGEST && parts.matches()) {
                String power = parts.group("power");
                if (power != null && mayBeAName(parts) && Integer.parseInt(power) < LEAST_BARE_POWER) {
                    return false;
                }
                int scale = new BigDecimal(text).scale();
                decimals.add(scale);
                padded |= power == null && mayBeAName(parts);
                telling |= scale >= 2 || power != null;
            } else if (isNaN(text) || INFINITY.matcher(text).matches()) {
                telling = true;
            } else if (!NumberReader.isMissing(text)) {
                return false;
            }
        }
        return telling && (!padded || decimals.size() == 1);
    }

    /** As 1.10 may be a version, 1e3 an id in hexadecimal, and 12E-3 a seat. */
    private static boolean mayBeAName(Matcher parts) {
        String fraction = parts.group("fraction");
        if (parts.group("power") != null) {
            return parts.group("whole").length() > 1 || (fraction == null && parts.group("sign") == null);
        }
        return fraction != null && fraction.endsWith("0") && fraction.chars().anyMatch(digit -> digit > '0');
    }

    /** Double.toString is not always the shortest before JDK 19, so keys would depend on the JDK. */
    private static String ofFloat(Number number, RoundingMode... roundings) {
        double value = number.doubleValue();
        if (!Double.isFinite(value)) {
            return Double.isNaN(value) ? null : value > 0 ? "inf" : "-inf";
        }
        BigDecimal exact = new BigDecimal(value);
        for (int digits = 1; ; digits++) {
            for (RoundingMode rounding : roundings) {
                BigDecimal rounded = exact.round(new MathContext(digits, rounding));
                if (value == (number instanceof Float ? rounded.floatValue() : rounded.doubleValue())) {
                    return of(rounded);
                }
            }
        }
    }
}
