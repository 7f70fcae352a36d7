package io.mxbridge.model.internal.cell;

import io.mxbridge.internal.Xxh64;
import io.mxbridge.internal.memory.Memory;
import java.io.Serializable;
import java.math.BigDecimal;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * Tells which of its two classes a label is. A label has more spellings than a feature, since only two values are at
 * stake: 1, +1, 1.00 and 1,0 are one class.
 */
public final class ClassReader implements Serializable {
    private static final long serialVersionUID = 1L;
    private static final Pattern NUMBER = Pattern.compile("[+-]?(\\d++([.,]\\d*+)?|[.,]\\d++)([eE][+-]?\\d{1,3})?");
    private static final Pattern QUANTITY =
            Pattern.compile("[+\\-−]?\\p{Sc}?[.,]?\\d[\\d.,'\\h]*+([eE][+-]?\\d++|\\p{Sc})?");

    private final String[] classes;
    private final String[] spelt;

    /** The negative class comes first. */
    public ClassReader(List<String> classes) {
        this.classes = classes.toArray(String[]::new);
        spelt = classes.stream().map(ClassReader::spell).toArray(String[]::new);
    }

    /** Returns 0 or 1, NaN if the label is missing, or -1 if it is neither class. */
    public double target(Object value) {
        // A program may have fitted classes that are one when respelt, or that mark a missing value elsewhere.
        int found = value instanceof String text ? List.of(classes).indexOf(text) : -1;
        String text = spell(value);
        for (int index = 0; found < 0 && index < 2; index++) {
            found = text != null && text.equals(spelt[index]) ? index : -1;
        }
        return found < 0 && classOf(value) == null ? Double.NaN : found;
    }

    /** Writes the {@link #target} of each row in {@code [from, to)} at {@code out + row·stride}. */
    public void write(Column column, int from, int to, Memo memo, long out, long stride) {
        for (int row = from; row < to; row++) {
            long bits = Double.doubleToRawLongBits(Double.NaN);
            if (!column.isNull(row)) {
                long start = column.start(row);
                long hash = Xxh64.hash(start, column.end(row, start) - start, 0);
                bits = memo.cell(hash, column, row, value -> Double.doubleToRawLongBits(target(value)));
            }
            Memory.putLong(out + row * stride, bits);
        }
    }

    /** Returns the one text of a label, or null if it is missing. "none" against "some" is a fair pair of classes. */
    public static String classOf(Object value) {
        String text = spell(value);
        return text == null || (NumberReader.isMissing(text) && !text.equalsIgnoreCase("none")) ? null : text;
    }

    /** Puts two results of {@link #classOf} in order: the larger number, or the later text, is the positive one. */
    public static List<String> ordered(List<String> classes) {
        Comparator<String> order = classes.stream().allMatch(ClassReader::isNumber)
                ? Comparator.comparing(BigDecimal::new)
                : Comparator.comparing((String text) -> text.toLowerCase(Locale.ROOT))
                        .thenComparing(Comparator.naturalOrder());
        return classes.stream().sorted(order).toList();
    }

    /** Whether a label looks like a quantity, with whatever marks. */
    public static boolean isQuantity(String text) {
        return QUANTITY.matcher(text).matches();
    }

    private static String spell(Object value) {
        String text = Spelling.TEXT.of(value);
        return text != null && isNumber(text) ? NumberText.of(new BigDecimal(text.replace(',', '.'))) : text;
    }

    private static boolean isNumber(String text) {
        return text.length() <= NumberText.LONGEST && NUMBER.matcher(text).matches();
    }
}
