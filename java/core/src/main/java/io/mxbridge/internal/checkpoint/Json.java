package io.mxbridge.internal.checkpoint;

import org.nd4j.shade.jackson.core.JsonProcessingException;
import org.nd4j.shade.jackson.core.json.JsonWriteFeature;
import org.nd4j.shade.jackson.databind.DeserializationFeature;
import org.nd4j.shade.jackson.databind.ObjectMapper;
import org.nd4j.shade.jackson.databind.json.JsonMapper;

/** Objects as JSON, by the mapper that ND4J's schedules are written for. Failures are {@link IllegalArgumentException}s of one line. */
public final class Json {
    // ND4J's schedules write derived properties that they cannot read, and DL4J's own mapper ignores them too.
    private static final ObjectMapper MAPPER = JsonMapper.builder()
            .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .build();

    private Json() {}

    public static String write(Object value) {
        try {
            return MAPPER.writeValueAsString(value);
        } catch (JsonProcessingException e) {
            throw failure(e);
        }
    }

    public static <T> T read(String json, Class<T> type) {
        try {
            T value = json == null ? null : MAPPER.readValue(json, type);
            if (value == null) {
                throw new IllegalArgumentException("a required value is missing");
            }
            return value;
        } catch (JsonProcessingException e) {
            throw failure(e);
        } catch (StackOverflowError e) {
            throw new IllegalArgumentException("the JSON nests too deeply");
        }
    }

    private static IllegalArgumentException failure(JsonProcessingException e) {
        return new IllegalArgumentException(
                String.valueOf(e.getOriginalMessage()).lines().findFirst().orElse(""), e);
    }
}
