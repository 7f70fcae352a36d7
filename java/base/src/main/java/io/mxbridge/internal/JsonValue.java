package io.mxbridge.internal;

import java.io.StringWriter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.core.json.JsonWriteFeature;

/**
 * JSON as plain Java values. Jackson's own trees come with its mapper, which would be most of a serving jar's size and of
 * its time to start. Failures are {@link IllegalArgumentException}s of one line.
 *
 * @param plain a map, list, string, number or boolean; or null, also for a value that is absent
 */
public record JsonValue(Object plain) {
    private static final JsonFactory STRICT = new JsonFactory();
    private static final JsonFactory ASCII =
            JsonFactory.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();
    private static final JsonFactory EITHER_QUOTE =
            JsonFactory.builder().enable(JsonReadFeature.ALLOW_SINGLE_QUOTES).build();
    private static final JsonFactory NON_FINITE = JsonFactory.builder()
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .build();

    public static JsonValue parse(String json) {
        return parse(json, STRICT);
    }

    /** Also takes strings in single quotes, as Python prints them. */
    public static JsonValue parseEitherQuote(String json) {
        return parse(json, EITHER_QUOTE);
    }

    /** Also takes {@code NaN} and {@code Infinity}, as Python's json writes them. */
    public static JsonValue parseAsPythonWrites(String json) {
        return parse(json, NON_FINITE);
    }

    /** Writes maps, collections, strings, numbers, booleans and null. */
    public static String write(Object plain) {
        return write(plain, STRICT);
    }

    /** The same with all but ASCII escaped, so that each character is one byte. */
    public static String writeAscii(Object plain) {
        return write(plain, ASCII);
    }

    /** An object that keeps its order and may be added to, from names and values in turn. */
    public static Map<String, Object> object(Object... namesAndValues) {
        Map<String, Object> object = new LinkedHashMap<>();
        for (int at = 0; at < namesAndValues.length; at += 2) {
            object.put((String) namesAndValues[at], namesAndValues[at + 1]);
        }
        return object;
    }

    /** An object's value, which may be absent. */
    public JsonValue path(String name) {
        return new JsonValue(plain instanceof Map<?, ?> object ? object.get(name) : null);
    }

    /** A list's item, which may be absent. */
    public JsonValue path(int index) {
        return new JsonValue(plain instanceof List<?> list && index < list.size() ? list.get(index) : null);
    }

    public JsonValue required(String name) {
        if (!has(name)) {
            throw new IllegalArgumentException("the value '" + name + "' is missing");
        }
        return path(name);
    }

    /** Whether an object has this value, and it is not null. */
    public boolean has(String name) {
        return path(name).plain != null;
    }

    /** A list's items, or none. */
    public List<JsonValue> items() {
        return plain instanceof List<?> list ? list.stream().map(JsonValue::new).toList() : List.of();
    }

    /** An object's values in their order, or none. */
    public Map<String, JsonValue> fields() {
        Map<String, JsonValue> fields = new LinkedHashMap<>();
        if (plain instanceof Map<?, ?> object) {
            object.forEach((name, value) -> fields.put((String) name, new JsonValue(value)));
        }
        return fields;
    }

    /** An object's values as text. */
    public Map<String, String> texts() {
        Map<String, String> texts = new LinkedHashMap<>();
        fields().forEach((name, value) -> texts.put(name, value.asText()));
        return texts;
    }

    public String asText() {
        return asText("");
    }

    public String asText(String absent) {
        return plain == null ? absent : plain.toString();
    }

    public boolean asBoolean() {
        return Boolean.TRUE.equals(plain);
    }

    public int asInt() {
        long whole = asLong();
        return (int) Ranges.closed("a count", whole, Integer.MIN_VALUE, Integer.MAX_VALUE);
    }

    public int asInt(int absent) {
        return plain == null ? absent : asInt();
    }

    public long asLong() {
        if (!(plain instanceof Integer || plain instanceof Long)) {
            throw new IllegalArgumentException("a value must be a whole number, got " + this);
        }
        return ((Number) plain).longValue();
    }

    public long asLong(long absent) {
        return plain == null ? absent : asLong();
    }

    public double asDouble() {
        if (!(plain instanceof Number number)) {
            throw new IllegalArgumentException("a value must be a number, got " + this);
        }
        return number.doubleValue();
    }

    public double asDouble(double absent) {
        return plain == null ? absent : asDouble();
    }

    @Override
    public String toString() {
        return write(plain);
    }

    private static JsonValue parse(String json, JsonFactory factory) {
        try (JsonParser parser = factory.createParser(ObjectReadContext.empty(), json == null ? "" : json)) {
            if (parser.nextToken() == null) {
                throw new IllegalArgumentException("a required value is missing");
            }
            Object plain = read(parser);
            if (parser.nextToken() != null) {
                throw new IllegalArgumentException("the JSON goes on after its value");
            }
            return new JsonValue(plain);
        } catch (JacksonException e) {
            throw new IllegalArgumentException(
                    String.valueOf(e.getOriginalMessage()).lines().findFirst().orElse(""), e);
        }
    }

    /** The parser limits the depth. */
    private static Object read(JsonParser parser) {
        return switch (parser.currentToken()) {
            case START_OBJECT -> {
                Map<String, Object> object = new LinkedHashMap<>();
                for (String name = parser.nextName(); name != null; name = parser.nextName()) {
                    parser.nextToken();
                    object.put(name, read(parser));
                }
                yield object;
            }
            case START_ARRAY -> {
                List<Object> list = new ArrayList<>();
                while (parser.nextToken() != JsonToken.END_ARRAY) {
                    list.add(read(parser));
                }
                yield list;
            }
            case VALUE_STRING -> parser.getString();
            case VALUE_NUMBER_INT -> parser.getNumberValue();
            case VALUE_NUMBER_FLOAT -> parser.getDoubleValue();
            case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
            default -> null;
        };
    }

    private static String write(Object plain, JsonFactory factory) {
        StringWriter text = new StringWriter();
        try (JsonGenerator out = factory.createGenerator(ObjectWriteContext.empty(), text)) {
            write(plain, out);
        }
        return text.toString();
    }

    private static void write(Object plain, JsonGenerator out) {
        if (plain instanceof Map<?, ?> object) {
            out.writeStartObject();
            object.forEach((name, value) -> write(value, out.writeName(name.toString())));
            out.writeEndObject();
        } else if (plain instanceof Collection<?> list) {
            out.writeStartArray();
            list.forEach(item -> write(item, out));
            out.writeEndArray();
        } else if (plain instanceof Double number) {
            out.writeNumber(number);
        } else if (plain instanceof Number number) {
            out.writeNumber(number.toString());
        } else if (plain instanceof Boolean truth) {
            out.writeBoolean(truth);
        } else {
            out.writeString((String) plain);
        }
    }
}
