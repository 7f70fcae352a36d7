package io.mxbridge.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JsonValueTest {
    @Test
    void whatIsParsedIsWrittenAsItWas() {
        String json = "{\"b/é\":[1,-9223372036854775808,18446744073709551616,0.1,1.0E-40,null],\"a\":{\"\\\"\":true}}";
        assertThat(JsonValue.parse(json)).hasToString(json);
        assertThat(JsonValue.writeAscii(JsonValue.parse(json).plain())).isEqualTo(json.replace("é", "\\u00E9"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "[1", "{\"a\":", "{\"a\":1", "{} {}", "['a']", "[NaN]", "]"})
    void brokenTextIsRefusedInOneLine(String json) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> JsonValue.parse(json))
                .withMessageNotContaining("\n");
    }

    @Test
    void deepNestingIsRefused() {
        assertThatIllegalArgumentException().isThrownBy(() -> JsonValue.parse("[".repeat(100_000)));
    }
}
