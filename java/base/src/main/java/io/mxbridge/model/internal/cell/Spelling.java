package io.mxbridge.model.internal.cell;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.text.Normalizer;
import java.time.Duration;
import java.util.Calendar;
import java.util.Collection;
import java.util.Date;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.regex.Pattern;

/**
 * How a field writes each value as one text, so that it is one key whether it came from CSV, Parquet, a data frame or
 * Java. Keys are hashes of this text, which makes it a stored format.
 */
public enum Spelling {
    /** That of models of version 1, which knew no times and few ways to write a number. */
    VERSION_1,
    /** Text that may be a number or may be a name is left as it is: 1.10 is not 1.1, nor 1e3 1000. */
    TEXT,
    /** The field is known to hold numbers, so 1.10 is 1.1, and NaN is missing. */
    NUMBER;

    /** How many of a source's first rows {@link #suiting} is given, so that every road shows it the same. */
    public static final int SAMPLE_ROWS = 1000;

    private static final int UUID_BYTES = 16;
    private static final Pattern UUID_TEXT = Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){4}\\p{XDigit}{8}");

    /** Returns a value's text, or null if it is missing: null, blank or NaN. */
    public String of(Object value) {
        if (value == null) {
            return null;
        }
        if (value instanceof Double || value instanceof Float) {
            return this == VERSION_1 ? NumberText.ofVersion1((Number) value) : NumberText.ofFloat((Number) value);
        }
        if (value instanceof BigDecimal decimal) {
            return this == VERSION_1 ? decimal.stripTrailingZeros().toPlainString() : NumberText.of(decimal);
        }
        String text = tidy(this == VERSION_1 ? single(value).toString() : asText(value));
        if (text.isEmpty()) {
            return null;
        }
        if (text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false")) {
            return text.toLowerCase(Locale.ROOT);
        }
        return this == VERSION_1 ? NumberText.respeltAsVersion1(text) : respelt(text);
    }

    /** Chooses a new field's spelling from its first values. */
    public static Spelling suiting(Collection<?> sample) {
        return NumberText.areNumbers(sample) ? NUMBER : TEXT;
    }

    /** Returns the form in which a field's name is compared and hashed. */
    public static String ofName(String name) {
        return tidy(name).toLowerCase(Locale.ROOT);
    }

    /** Returns a user's value for a message: short, on one line, and with no control characters. */
    public static String quoted(Object value) {
        String text = String.valueOf(value);
        StringBuilder shown = new StringBuilder("'");
        (text.length() <= 40 ? text : text.substring(0, 37) + "...")
                .chars()
                .forEach(each -> shown.append(Character.isISOControl(each) ? "\\x%02x".formatted(each) : (char) each));
        return shown.append("'").toString();
    }

    static String tidy(String text) {
        String composed = Normalizer.normalize(text, Normalizer.Form.NFC);
        return composed.replace('\u00a0', ' ').trim();
    }

    private String respelt(String text) {
        if (UUID_TEXT.matcher(text).matches()) {
            return text.toLowerCase(Locale.ROOT);
        }
        if (this == NUMBER && NumberText.isNaN(text)) {
            return null;
        }
        String number = NumberText.respelt(text, this == NUMBER);
        return number != null ? number : Objects.requireNonNullElse(TimeText.respelt(text), text);
    }

    static String asText(Object value) {
        if (value instanceof byte[] bytes) {
            return ofBytes(bytes);
        }
        if (value instanceof Duration duration) {
            return TimeText.of(duration);
        }
        if (value instanceof Calendar calendar) {
            return calendar.toInstant().toString();
        }
        // Its subclasses in java.sql stand for a wall clock's reading, which is what they print.
        return value.getClass() == Date.class
                ? ((Date) value).toInstant().toString()
                : single(value).toString();
    }

    private static Object single(Object value) {
        if (value instanceof Collection
                || value instanceof Map
                || value.getClass().isArray()) {
            throw new IllegalArgumentException(
                    "a field takes one value, got a " + value.getClass().getSimpleName());
        }
        return value;
    }

    /** Parquet, Polars and Spark give a UUID as its 16 bytes, with nothing to say that it is one. */
    private static String ofBytes(byte[] bytes) {
        try {
            String text = StandardCharsets.UTF_8
                    .newDecoder()
                    .decode(ByteBuffer.wrap(bytes))
                    .toString();
            if (bytes.length != UUID_BYTES || text.chars().noneMatch(Character::isISOControl)) {
                return text;
            }
        } catch (CharacterCodingException notText) {
            if (bytes.length != UUID_BYTES) {
                throw new IllegalArgumentException("bytes must be UTF-8 text or a UUID: write others in hexadecimal");
            }
        }
        return uuid(bytes).toString();
    }

    static UUID uuid(byte[] bytes) {
        ByteBuffer halves = ByteBuffer.wrap(bytes);
        return new UUID(halves.getLong(), halves.getLong());
    }
}
