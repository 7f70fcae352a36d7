package io.mxbridge.dl4j;

import static io.mxbridge.dl4j.Nets.ftrl;
import static io.mxbridge.dl4j.Nets.hash;
import static io.mxbridge.dl4j.Nets.output;
import static io.mxbridge.dl4j.Nets.settings;
import static io.mxbridge.dl4j.Nets.stack;
import static io.mxbridge.dl4j.Nets.values;
import static io.mxbridge.dl4j.Nets.weights;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mxbridge.table.InvalidFileException;
import io.mxbridge.table.KeyHasher;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class DataIteratorTest {
    private static final String CLEAN = """
            user,item,history,price,rating
            zoë,9007199254740993,1|2|3|4,1.5,2
            "b, o",-7,,0,0
            """;

    @TempDir
    Path folder;

    static Stream<byte[]> savedForms() throws IOException {
        ByteArrayOutputStream zipped = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(zipped)) {
            out.write(CLEAN.getBytes(UTF_8));
        }
        Stream<String> texts = Stream.of(
                CLEAN,
                "\uFEFF" + CLEAN.replace("\n", "\r\n"),
                CLEAN.replace('\n', '\r').strip(),
                "\n" + CLEAN.replace("\n", ",,\n\n") + ",,,,,,\n",
                CLEAN.replaceAll(",(?! )", "\t"),
                CLEAN.replaceAll(",(?! )", " ; "),
                CLEAN.replace("-7", "-7.0"));
        return Stream.concat(
                texts.map(text -> text.getBytes(UTF_8)),
                Stream.of(zipped.toByteArray(), CLEAN.getBytes(UTF_16), ("\uFEFF" + CLEAN).getBytes(UTF_16LE)));
    }

    @ParameterizedTest
    @MethodSource("savedForms")
    void aFileGivesExactIdsHashedTextAndPaddedListsHoweverItWasSaved(byte[] file) throws IOException {
        assertClean(MxDataIterator.fromCsv(Files.write(folder.resolve("data"), file)));
    }

    @Test
    void soDoArrays() throws IOException {
        assertClean(MxDataIterator.fromColumns(Map.of(
                "user", List.of("zoë", "b, o"),
                "item", new long[] {(1L << 53) + 1, -7},
                "history", new int[][] {{1, 2, 3, 4}, {}},
                "price", new float[] {1.5f, 0},
                "rating", new int[] {2, 0})));
    }

    @Test
    void quotedLineBreaksMayCrossTheBlocksOfALargeFile() throws IOException {
        String name = "a\n".repeat(400) + "z";
        Path file = Files.writeString(folder.resolve("large"), "id\n" + ('"' + name + "\"\n").repeat(3000));
        MxDataIterator data =
                MxDataIterator.fromCsv(file, file).ids("id").hash("id").build();
        assertThat(data.next(9999).getFeatures(0).data().asLong())
                .hasSize(6000)
                .containsOnly(KeyHasher.forField("id").hash(name));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '#',
            quoteCharacter = '~',
            value = {
                "9007199254740993#9.0072E+15#line 2: 'item' must hold 64-bit integers",
                "-7#99999999999999999999#line 3: 'item' must hold 64-bit integers",
                "-7#~~#line 3: 'item' has no id",
                "1.5#NA#line 2: 'price' has no number",
                "1.5,2#1.5,3#line 2: 'rating' must be a class from 0 to 2",
                "1.5#1,5#line 2: it has 6 values, but there are 5 columns",
                "price#cost#one column named 'price'",
                "o\",#o,#quote on line 3",
            })
    void aBadFileIsRefusedWithItsLine(String good, String bad, String message) throws IOException {
        Path file = Files.writeString(folder.resolve("bad.csv"), CLEAN.replace(good, bad));
        assertThatThrownBy(() -> assertClean(MxDataIterator.fromCsv(file)))
                .isInstanceOf(InvalidFileException.class)
                .hasMessageContainingAll("bad.csv", message);
    }

    @Test
    void otherEncodingsFloatIdsAndUnevenColumnsAreRefused() throws IOException {
        Path file = Files.writeString(folder.resolve("latin"), CLEAN, ISO_8859_1);
        assertThatThrownBy(() -> assertClean(MxDataIterator.fromCsv(file))).hasMessageContaining("UTF-8");
        Map<String, ?> columns = Map.of("a", new double[] {1}, "b", new long[] {1, 2});
        assertThatIllegalArgumentException()
                .isThrownBy(MxDataIterator.fromColumns(columns).ids("a")::build)
                .withMessageContainingAll("row 0", "floats round");
        assertThatIllegalArgumentException()
                .isThrownBy(MxDataIterator.fromColumns(columns).ids("b").labels("a")::build)
                .withMessageContaining("one length");
    }

    @Test
    void eachPassHasItsOwnOrderInWhichIdsKeepTheirLabelsAndSeekFindsIt() throws IOException {
        MxDataIterator data = numbered();
        List<long[]> passes = new ArrayList<>();
        for (int pass = 0; pass < 2; pass++) {
            data.reset();
            LongStream.Builder seen = LongStream.builder();
            data.forEachRemaining(batch -> {
                long[] ids = batch.getFeatures(0).data().asLong();
                assertThat(values(batch.getLabels(0)))
                        .containsExactly(LongStream.of(ids)
                                .flatMap(id -> LongStream.of(Long.MAX_VALUE - id, Long.MAX_VALUE - id))
                                .asDoubleStream()
                                .toArray());
                LongStream.of(ids).forEach(seen);
            });
            passes.add(seen.build().toArray());
        }
        assertThat(passes.get(0)).hasSize(20).doesNotHaveDuplicates().isNotEqualTo(passes.get(1));
        MxDataIterator resumed = numbered();
        resumed.seek(4);
        assertThat(resumed.next().getFeatures(0).data().asLong()).isEqualTo(Arrays.copyOfRange(passes.get(1), 8, 16));
    }

    @Test
    void bothKindsOfIteratorFeedANetwork() throws IOException {
        MultiLayerNetwork first =
                stack(settings(ftrl()), hash(1, 3).build(), output(3).build());
        MultiLayerNetwork second = MxNetworks.copy(first);
        first.fit(numbered(), 2);
        second.fit(numbered().asDataSetIterator(), 2);
        assertThat(first.getIterationCount()).isEqualTo(6);
        assertThat(weights(first)).isEqualTo(weights(second));
    }

    private static MxDataIterator numbered() throws IOException {
        long[] numbers = LongStream.range(0, 20).toArray();
        return MxDataIterator.fromColumns(Map.of(
                        "id",
                        LongStream.of(numbers).map(n -> Long.MAX_VALUE - n).toArray(),
                        "y",
                        numbers))
                .ids("id")
                .labels("y", "y")
                .batchSize(8)
                .shuffle(0)
                .build();
    }

    private static void assertClean(MxDataIterator.Builder source) throws IOException {
        var batch = source.ids("user", "item")
                .list("history", 3)
                .numbers("price")
                .classes("rating", 3)
                .hash("user", "person")
                .build()
                .next();
        KeyHasher people = KeyHasher.forField("person");
        assertThat(batch.getFeatures(0).data().asLong())
                .containsExactly(people.hash("zoë"), (1L << 53) + 1, people.hash("b, o"), -7);
        assertThat(batch.getFeatures(1).toLongMatrix()).isDeepEqualTo(new long[][] {{2, 3, 4}, {0, 0, 0}});
        assertThat(batch.getFeaturesMaskArray(0)).isNull();
        assertThat(values(batch.getFeaturesMaskArray(1))).containsExactly(1, 1, 1, 0, 0, 0);
        assertThat(values(batch.getFeatures(2))).containsExactly(1.5, 0);
        assertThat(values(batch.getLabels(0))).containsExactly(0, 0, 1, 1, 0, 0);
    }
}
