package io.mxbridge.spark.internal.dataframe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.mxbridge.model.internal.schema.Curve;
import io.mxbridge.model.internal.schema.Field;
import io.mxbridge.model.internal.schema.Label;
import io.mxbridge.model.internal.schema.Schema;
import io.mxbridge.spark.LocalCluster;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(300)
class SurveyTest {
    private static Dataset<Row> frame(long rows, int partitions) {
        return LocalCluster.session()
                .range(0, rows, 1, partitions)
                .selectExpr(
                        "id % 9 as user",
                        "exp(pmod(hash(id), 1000003) / 100000) as price",
                        "1e9 + id as y",
                        "element_at(array('10', '9', '9.0', ' 9'), cast(id % 4 as int) + 1) as grade");
    }

    private static Survey.Findings survey(Dataset<Row> data) {
        return new Survey(data, List.of("user", "price"), "y")
                .numeric(List.of("PRICE"))
                .take();
    }

    @Test
    void noPartitioningChangesTheSchema() {
        int rows = 200_000;
        Survey.Findings found = survey(frame(rows, 1));

        assertThat(found.rows()).isEqualTo(rows);
        assertThat(found.schema().label().center()).isCloseTo(1e9 + (rows - 1) / 2.0, within(0.1));
        assertThat(found.schema().label().scale()).isCloseTo(rows / Math.sqrt(12), within(0.1));
        assertThat(survey(frame(rows, 7)).schema().toJson())
                .isEqualTo(found.schema().toJson());
    }

    @Test
    void theKnotsAreThoseOfALocalModelOnEvenlySpacedRows() {
        Dataset<Row> data = frame(100_003, 5);
        List<Row> rows = data.collectAsList();
        Schema local = new Schema(
                List.of(Field.categorical("user"), new Field.Quantity("price", Curve.NONE, false)),
                Label.numeric("y", 0, 1));

        Schema expected = local.fitted(rows.size(), at -> local.encode(FieldColumns.values(rows.get(at), 2), null));

        assertThat(survey(data).schema().fields().get(1).toJson())
                .isEqualTo(expected.fields().get(1).toJson());
    }

    @Test
    void spellingsOfANumberAreOneClassAndTheLargerIsPositive() {
        Label label = new Survey(frame(100, 3), List.of("user"), "grade")
                .classify(List.of())
                .take()
                .schema()
                .label();

        assertThat(label.classes()).containsExactly("9", "10");
        assertThat(label.prediction(0)).isCloseTo(0.25, within(1e-12));
    }
}
