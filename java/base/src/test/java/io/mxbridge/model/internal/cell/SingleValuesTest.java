package io.mxbridge.model.internal.cell;

import static org.assertj.core.api.Assertions.assertThat;

import io.mxbridge.table.KeyHasher;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The readers take shortcuts for common values, which must lead where the long way does. */
class SingleValuesTest {
    private static final String[] PIECES =
            "0,1,7,12,03,-,.,:,/,e,E,+, ,a,Z,_,true,FALSE,nan,inf,May,2024,days,é,\u00a0,\ud83d,\u0001".split(",");

    @ParameterizedTest
    @EnumSource
    void aKeyIsTheHashOfItsSpelling(Spelling spelling) {
        Random random = new Random(0);
        List<Object> values = new ArrayList<>(List.of(0, -0.0, Long.MIN_VALUE, 1e15, 999999999999999.0, 1e22, 2f));
        values.addAll(List.of("May 1, 2024", "123E4567-E89B-12D3-A456-426614174000", "x".repeat(40_000)));
        for (int i = 0; i < 20_000; i++) {
            values.add(random.ints(random.nextInt(6), 0, PIECES.length)
                    .mapToObj(at -> PIECES[at])
                    .collect(Collectors.joining()));
        }
        for (int shift = 0; shift < 64; shift++) {
            values.addAll(List.of(random.nextLong() >> shift, (double) (random.nextLong() >> shift)));
        }
        KeyReader reader = new KeyReader("field", spelling);
        for (Object value : values) {
            String text = spelling.of(value);
            long expected = text == null
                    ? KeyReader.MISSING
                    : KeyHasher.forField("field").hash(text);
            assertThat(reader.key(value)).as("the key of '%s'", value).isEqualTo(expected);
        }
    }

    @Test
    void plainDigitsAreTheDoubleThatJavaParses() {
        Random random = new Random(1);
        for (int i = 0; i < 5_000; i++) {
            String text = BigDecimal.valueOf(random.nextGaussian() * Math.pow(10, random.nextInt(12)))
                    .setScale(random.nextInt(12), RoundingMode.DOWN)
                    .toPlainString();
            assertThat(NumberReader.read("price", text)).as(text).isEqualTo(Double.parseDouble(text));
        }
        assertThat(NumberReader.read("price", "")).isNaN();
    }

    @Test
    void anArrayOfPrimitivesIsABagOfItsItems() {
        BagReader bags = new BagReader("tags", "|");
        assertThat(bags.entries(new long[] {3, 5})).hasSize(4).isEqualTo(bags.entries("5|3"));
    }
}
