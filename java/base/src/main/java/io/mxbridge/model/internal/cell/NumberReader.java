package io.mxbridge.model.internal.cell;

import static io.mxbridge.model.internal.cell.Spelling.quoted;

import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.memory.Scratch;
import java.text.Normalizer;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.DoubleStream;

/**
 * Reads the values of numeric fields and labels, over one pass of a source. Text may have a decimal point or a decimal
 * comma, and the first number that only one of them explains settles it for the rest.
 *
 * <p>A field that was only guessed to be numeric refuses nothing. What is no number becomes a NaN whose spare bits are
 * those of its key.
 */
public final class NumberReader {
    private static final double LARGEST = 1e30;
    private static final Set<String> MISSING = Set.of("", "?", "na", "n/a", "#n/a", "nan", "null", "none", "\\n");
    private static final Map<Character, Pattern> FORMS = Map.of('.', form('.', ','), ',', form(',', '.'));
    private static final Pattern CURRENCY = Pattern.compile("^([+\\-−]?)(\\p{Sc}) ?| ?(\\p{Sc})$");
    private static final Pattern UNIT_IN_NAME = Pattern.compile("[_ (\\[]([\\p{L}°%]{1,8})[)\\]]?$");
    private static final Pattern PADDED = Pattern.compile(" *0\\d[\\d.]* *");
    private static final Pattern NOT_DIGITS = Pattern.compile("[.,' ’]");
    /** With no more digits than this, they and their power of ten are exact doubles, and so is the quotient rounded. */
    private static final int EXACT_DIGITS = 15;

    private static final double[] POWERS_OF_TEN =
            DoubleStream.iterate(1, power -> 10 * power).limit(EXACT_DIGITS + 1).toArray();

    private static final long TEXT = 0x7FFCL << 48;
    private static final int TEXT_BITS = 50;

    private final boolean eitherMark;
    /** Null if text that is no number is refused. */
    private final KeyReader textKeys;

    private final Map<String, String> currencies = new HashMap<>();
    private char mark;
    private boolean settled;

    /** Reads with this decimal mark or, if {@code eitherMark}, with this one only where no number tells. */
    public NumberReader(char mark, boolean eitherMark) {
        this(mark, eitherMark, null);
    }

    private NumberReader(char mark, boolean eitherMark, KeyReader textKeys) {
        this.mark = mark;
        this.eitherMark = eitherMark;
        this.textKeys = textKeys;
        settled = !eitherMark;
    }

    /** A reader for one guessed field, which settles a decimal mark of its own. */
    public NumberReader orText(KeyReader keys) {
        return new NumberReader(mark, eitherMark, keys);
    }

    /** Whether a guessed field's cell holds text. */
    public static boolean isText(long cell) {
        return cell >>> TEXT_BITS == TEXT >>> TEXT_BITS;
    }

    /** Returns the cell of one value of a guessed field. */
    public static long readOrText(String name, Object value, KeyReader keys) {
        try {
            return Double.doubleToLongBits(read(name, value));
        } catch (IllegalArgumentException noNumber) {
            return textCell(keys.key(value));
        }
    }

    /**
     * Whether a column is one of fractional numbers: most of these values are numbers, and not all of those are whole.
     * Where both 1.1 and 1.10 occur they are versions, and where 007 does they are codes.
     */
    public boolean areFractional(String name, Collection<?> sample) {
        // The values may be from several files, each with its own mark.
        return areFractional(name, sample, mark, eitherMark ? other(mark) : mark)
                || (eitherMark && areFractional(name, sample, other(mark), mark));
    }

    /** Returns one value as a number, or NaN if it is missing. Text has a decimal point. */
    public static double read(String name, Object value) {
        if (value instanceof String text && text.length() <= EXACT_DIGITS) {
            long from = Scratch.address();
            double plain = Scratch.putAscii(text, from) ? plainNumber(from, from + text.length(), '.') : Double.NaN;
            if (!Double.isNaN(plain)) {
                return plain;
            }
        }
        Double number = parse(withoutUnit(name, value), '.');
        if (number == null) {
            throw new IllegalArgumentException(quoted(name) + " must be a number such as -12.5, got " + quoted(value));
        }
        if (Math.abs(number) > LARGEST) {
            throw new IllegalArgumentException(quoted(name) + " must be within ±1e30, got " + quoted(value));
        }
        return number;
    }

    /** Looks through the numeric columns of a block for what settles the decimal mark, before any is written. */
    public void settle(List<String> names, List<Column> columns, int rows) {
        CellException doubt = null;
        boolean usualMark = false;
        for (int row = 0; row < rows && !settled; row++) {
            for (int at = 0; at < columns.size() && !settled; at++) {
                if (!hasMark(columns.get(at), row)) {
                    continue;
                }
                String text =
                        (String) withoutUnit(names.get(at), columns.get(at).value(row));
                boolean usual = parse(text, mark) != null;
                if (usual != (parse(text, other(mark)) != null)) {
                    mark = usual ? mark : other(mark);
                    settled = true;
                } else if (usual && text.indexOf(mark) >= 0) { // every mark has just three digits after it: 1.234
                    usualMark = true;
                } else if (usual && doubt == null) {
                    doubt = new CellException(
                            row,
                            "the " + named(other(mark)) + " of " + what(text, names.get(at))
                                    + " could mark decimals or thousands: give --decimal point or --decimal comma");
                }
            }
        }
        if (!settled && doubt != null && textKeys == null) {
            throw doubt;
        }
        settled |= usualMark;
    }

    /** Writes the number of each row in {@code [from, to)}, or NaN, at {@code out + row·stride}. */
    public void write(String name, Column column, int from, int to, long out, long stride) {
        for (int row = from; row < to; row++) {
            long cell;
            try {
                boolean typed = column.kind() == Column.Kind.DOUBLES;
                cell = Double.doubleToLongBits(
                        withinLimit(name, typed ? column.doubleAt(row) : number(name, column, row)));
            } catch (IllegalArgumentException refusal) {
                if (textKeys == null || column.kind() == Column.Kind.LIST) {
                    throw new CellException(row, refusal.getMessage());
                }
                cell = textCell(textKeys.key(column.value(row)));
            }
            Memory.putLong(out + row * stride, cell);
        }
    }

    /** Returns a number, unless it is too large for a model. */
    public static double withinLimit(String name, double number) {
        if (Math.abs(number) > LARGEST) {
            String shown = Double.isFinite(number) ? Double.toString(number) : NumberText.ofFloat(number);
            throw new IllegalArgumentException(shown + " in column " + quoted(name) + " is beyond the limit of ±1e+30");
        }
        return number;
    }

    /** Whether this is how programs write a missing number. */
    static boolean isMissing(String text) {
        return MISSING.contains(text.toLowerCase(Locale.ROOT));
    }

    private static long textCell(long key) {
        return TEXT | key >>> (Long.SIZE - TEXT_BITS);
    }

    private static boolean areFractional(String name, Collection<?> sample, char mark, char orElse) {
        if (sample.stream().noneMatch(NumberReader::mayBeFractional)) { // most columns, and parsing them all is slow
            return false;
        }
        Set<Object> distinct = new HashSet<>(sample);
        int numbersOverText = 0;
        boolean fractional = false;
        for (Object value : sample) {
            if (value instanceof String text && PADDED.matcher(text).matches()) {
                return false;
            }
            Double number = null;
            if (value instanceof String || value instanceof Number) {
                number = parse(withoutUnit(name, value), mark);
                number = number == null ? parse(withoutUnit(name, value), orElse) : number;
            }
            numbersOverText += number == null ? (value == null ? 0 : -1) : number.isNaN() ? 0 : 1;
            if (number != null && Math.abs(number % 1) > 0) {
                fractional = true;
                if (value instanceof String text && distinct.contains(text + "0")) {
                    return false;
                }
            }
        }
        return fractional && numbersOverText > 0;
    }

    private static boolean mayBeFractional(Object value) {
        return value instanceof String text
                ? text.chars().anyMatch(each -> each == '.' || each == ',' || each == '-' || each > Byte.MAX_VALUE)
                : value instanceof Number;
    }

    /** Reads digits with one mark where they lie, and leaves all else to {@link #parse}. */
    private double number(String name, Column column, int row) {
        if (column.kind() == Column.Kind.LIST) {
            throw new CellException(row, "column " + quoted(name) + " holds lists, where the model takes one number");
        }
        if (column.isNull(row)) {
            return Double.NaN;
        }
        long from = column.start(row);
        long to = column.end(row, from);
        if (column.kind() != Column.Kind.TEXT || to - from > EXACT_DIGITS) {
            return numberOfAny(name, column, row);
        }
        double number = plainNumber(from, to, mark);
        return Double.isNaN(number) && from < to ? numberOfAny(name, column, row) : number;
    }

    /** The number of a short text that is only a sign, digits and a mark, or else NaN. */
    private static double plainNumber(long from, long to, char mark) {
        long first = to > from && Memory.getByte(from) == '-' ? from + 1 : from;
        long digits = 0;
        long point = to;
        for (long at = first; at < to; at++) {
            int each = Memory.getByte(at);
            if (each >= '0' && each <= '9') {
                digits = 10 * digits + each - '0';
            } else if (each == mark && point == to && at > first) {
                point = at;
            } else {
                return Double.NaN;
            }
        }
        double size = first == to ? Double.NaN : digits / POWERS_OF_TEN[(int) Math.max(to - point - 1, 0)];
        return first == from ? size : -size;
    }

    private double numberOfAny(String name, Column column, int row) {
        Object value = withoutUnit(name, column.value(row));
        Double number = parse(value, mark);
        if (number == null) {
            String cause = eitherMark && parse(value, other(mark)) != null
                    ? " has a decimal " + named(other(mark)) + ", and other numbers do not: use one decimal mark"
                    : " is not a number: correct it, or leave it empty";
            throw new CellException(row, what(value, name) + cause);
        }
        Matcher sign = CURRENCY.matcher(value instanceof String text ? plain(text) : "");
        if (sign.find()) {
            String currency = sign.group(sign.group(2) == null ? 3 : 2);
            String first = currencies.computeIfAbsent(name, unused -> currency);
            if (!first.equals(currency)) {
                throw new CellException(row, what(value, name) + " follows sums in " + first + ": use one currency");
            }
        }
        return number;
    }

    /** "12 kg" is 12 in the column weight_kg. Elsewhere a unit is refused, since the next file might be in grams. */
    private static Object withoutUnit(String name, Object value) {
        if (!(value instanceof String given)) {
            return value;
        }
        Matcher unit = UNIT_IN_NAME.matcher(name);
        if (!unit.find()) {
            return value;
        }
        String ending = unit.group(1).matches("(?i)pct|percent") ? "%" : unit.group(1);
        String text = given.strip();
        int rest = text.length() - ending.length();
        return text.regionMatches(true, rest, ending, 0, ending.length())
                        && text.chars().limit(rest).anyMatch(Character::isDigit)
                ? text.substring(0, rest)
                : value;
    }

    /** Returns NaN for a missing value, and null for one that is no number. */
    private static Double parse(Object value, char mark) {
        if (value == null || value instanceof Number) {
            return value == null ? Double.NaN : ((Number) value).doubleValue();
        }
        String text = plain(value instanceof String given ? given : Spelling.asText(value));
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "true" -> 1.0;
            case "false" -> 0.0;
            case "inf", "+inf", "infinity", "+infinity" -> Double.POSITIVE_INFINITY;
            case "-inf", "-infinity" -> Double.NEGATIVE_INFINITY;
            default -> isMissing(text) ? (Double) Double.NaN : parseDigits(text, mark);
        };
    }

    private static Double parseDigits(String text, char mark) {
        Matcher parts = FORMS.get(mark).matcher(CURRENCY.matcher(text).replaceFirst("$1"));
        if (text.length() > NumberText.LONGEST || !parts.matches()) {
            return null;
        }
        String whole = NOT_DIGITS.matcher(parts.group("whole")).replaceAll("");
        double size = Double.parseDouble(whole + parts.group("rest").replace(mark, '.'));
        return parts.group("sign").isEmpty() || parts.group("sign").equals("+") ? size : -size;
    }

    /** Full-width digits and narrow spaces become the usual ones. A superscript would become a digit, so it is kept. */
    private static String plain(String text) {
        boolean raised = text.chars().anyMatch(each -> Character.getType(each) == Character.OTHER_NUMBER);
        return (raised ? text : Normalizer.normalize(text, Normalizer.Form.NFKC)).strip();
    }

    private static Pattern form(char mark, char thousands) {
        return Pattern.compile("(?<sign>[+\\-−]?)(?=[" + mark + "]?\\d)"
                + "(?<whole>[1-9]\\d{0,2}([" + thousands + "' ’]\\d{3})++|\\d*+)"
                + "(?<rest>([" + mark + "]\\d*+)?([eE][+-]?\\d++)?)");
    }

    private static boolean hasMark(Column column, int row) {
        if (column.kind() != Column.Kind.TEXT || column.isNull(row)) {
            return false;
        }
        long from = column.start(row);
        for (long at = from, to = column.end(row, from); at < to; at++) {
            int each = Memory.getByte(at);
            if (each == '.' || each == ',' || each < 0) {
                return each >= 0 || plain((String) column.value(row)).chars().anyMatch(c -> c == '.' || c == ',');
            }
        }
        return false;
    }

    private static char other(char mark) {
        return mark == '.' ? ',' : '.';
    }

    private static String named(char mark) {
        return mark == '.' ? "point" : "comma";
    }

    private static String what(Object value, String name) {
        return quoted(value instanceof String text ? text.strip() : value) + " in column " + quoted(name);
    }
}
