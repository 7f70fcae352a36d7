package io.mxbridge.spark.internal.dataframe;

import static org.assertj.core.api.Assertions.assertThat;

import io.mxbridge.model.internal.cell.Spelling;
import io.mxbridge.model.internal.schema.Curve;
import io.mxbridge.model.internal.schema.Field;
import io.mxbridge.model.internal.schema.Label;
import io.mxbridge.model.internal.schema.Schema;
import io.mxbridge.spark.LocalCluster;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The quick road from Spark's internal rows, against the one that a Java program's values take. */
@Timeout(300)
class EncodedFrameTest {
    private static final int ROWS = 60;
    private static final String TYPES = "text string, big long, whole int, small short, tiny byte, real double,"
            + " single float, money decimal(9, 2), flag boolean";
    private static final Object[][] VALUES = {
        {"a", "", " b ", "TRUE", "1.10", "42.0", "007", "-5", "é", "e\u0301", "2024-05-01T00:00", "x".repeat(40_000)},
        {0L, -1L, 9L, 10L, 99L, 100L, Long.MIN_VALUE, Long.MAX_VALUE, 1_000_000_000_000L, 12_345_678L},
        {0, -10, Integer.MIN_VALUE, 123_456_789},
        {(short) -300, (short) 7},
        {(byte) -128, (byte) 7},
        {-0.0, 42.0, 0.1, 1e15, -9007199254740992.0, 1e23, 1e-5, Double.NaN},
        {0.1f, 42f, 16_777_216f, 1e10f, 123_456_789f, Float.NaN},
        {new BigDecimal("1.10"), new BigDecimal("100.00")},
        {true, false}
    };

    /** Each column cycles through its values and a null. */
    private static Object[] values(int row) {
        return Arrays.stream(VALUES)
                .map(column -> Arrays.copyOf(column, column.length + 1)[row % (column.length + 1)])
                .toArray();
    }

    private static String label(int row) {
        return List.of("1", "0", "1.0", " 0").get(row % 4);
    }

    private static Dataset<Row> frame() {
        List<Row> rows = IntStream.range(0, ROWS)
                .mapToObj(row -> RowFactory.create(Stream.concat(Arrays.stream(values(row)), Stream.of(label(row)))
                        .toArray()))
                .toList();
        return LocalCluster.session()
                .createDataFrame(LocalCluster.context().parallelize(rows, 3), StructType.fromDDL(TYPES + ", y string"));
    }

    private static Schema schema(Stream<Field> fields) {
        return new Schema(fields.toList(), Label.binary("y", "0", "1", 0.5));
    }

    private static Stream<String> names() {
        return Arrays.stream(StructType.fromDDL(TYPES).fieldNames());
    }

    private static void assertEncodesAsJavaValues(Schema schema) {
        assertThat(new EncodedFrame(frame(), schema, null).rows().collect())
                .containsExactlyElementsOf(IntStream.range(0, ROWS)
                        .mapToObj(row -> schema.encode(values(row), label(row)))
                        .toList());
    }

    @Test
    void everyTypeHasItsUsualKeyInEverySpelling() {
        for (Spelling spelling : Spelling.values()) {
            assertEncodesAsJavaValues(schema(names().map(name -> new Field.Category(name, spelling))));
        }
    }

    @Test
    void everyTypeOfNumberIsRead() {
        assertEncodesAsJavaValues(
                schema(names().map(name -> name.equals("text") ? Field.categorical(name) : Field.line(name, 0, 1))));
    }

    @Test
    void aGuessedCurveTakesTextAndABagTakesEveryType() {
        assertEncodesAsJavaValues(schema(names().map(name -> new Field.Quantity(name, Curve.NONE, true))));
        assertEncodesAsJavaValues(schema(names().map(name -> new Field.Bag(name, "0"))));
    }

    @Test
    void packedRowsMayDifferInLength() {
        List<long[]> rows = List.of(new long[] {1, 2}, new long[] {}, new long[] {3, 4, 5, 6});
        assertThat(PackedRows.of(rows)).containsExactlyElementsOf(rows);
        assertThat(PackedRows.of(List.of())).isEmpty();
    }
}
