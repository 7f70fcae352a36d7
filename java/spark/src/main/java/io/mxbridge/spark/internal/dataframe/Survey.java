package io.mxbridge.spark.internal.dataframe;

import io.mxbridge.model.internal.cell.Spelling;
import io.mxbridge.model.internal.schema.Field;
import io.mxbridge.model.internal.schema.Label;
import io.mxbridge.model.internal.schema.Schema;
import io.mxbridge.spark.internal.cluster.JavaSerialized;
import io.mxbridge.spark.internal.cluster.SparkFailures;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.function.Function2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructType;

/**
 * Works out a new model's schema from a DataFrame. Its first rows show how to read each column, as on every other road.
 * Then one pass over the label and the numeric columns measures them, with a result that no partitioning changes.
 */
@SuppressWarnings("serial") // javac holds lambdas in any package named internal to the rules for the JDK's own
public final class Survey {
    private final Dataset<Row> data;
    private final List<String> features;
    private final String label;
    private List<String> numeric = List.of();
    private boolean classify;
    private List<String> classes = List.of();

    /** What an untrained model needs to know of its data. */
    public record Findings(Schema schema, long rows) {}

    /** Names match in any case. The label is a quantity, unless {@link #classify} is called. */
    public Survey(Dataset<Row> data, List<String> features, String label) {
        this.data = data;
        this.features = List.copyOf(features);
        this.label = label;
    }

    /** Takes these features as quantities. */
    public Survey numeric(List<String> names) {
        numeric = among(names, "numeric");
        return this;
    }

    /** Takes the label as these two classes, the negative one first, or if there are none as the two that it holds. */
    public Survey classify(List<String> known) {
        classify = true;
        classes = List.copyOf(known);
        return this;
    }

    /** Runs the jobs. */
    public Findings take() {
        return SparkFailures.explained(this::measure);
    }

    private Findings measure() {
        numeric.forEach(name -> requireType(name, false));
        requireType(label, classify);
        List<Row> head = data.select(FieldColumns.find(data, features)).takeAsList(Spelling.SAMPLE_ROWS);
        if (head.isEmpty()) {
            throw new IllegalArgumentException("the data has no rows");
        }
        Totals totals = total(numeric);
        List<Field> fields = new ArrayList<>();
        for (String name : features) {
            int at = fields.size();
            if (numeric.contains(name)) {
                NumberSummary numbers = present(name, totals.numbers.get(numeric.indexOf(name)));
                fields.add(Field.line(name, numbers.mean(), numbers.stddev()));
            } else {
                fields.add(new Field.Category(
                        name,
                        Spelling.suiting(head.stream().map(row -> row.get(at)).toList())));
            }
        }
        return new Findings(new Schema(fields, label(totals)), totals.rows);
    }

    private Label label(Totals totals) {
        if (classify) {
            return totals.classes.label(label, classes.isEmpty() ? totals.classes.classes(label) : classes);
        }
        NumberSummary numbers = present(label, totals.label);
        return Label.numeric(label, numbers.mean(), numbers.stddev());
    }

    private Totals total(List<String> quantities) {
        Dataset<Row> chosen = data.select(FieldColumns.find(
                data, Stream.concat(quantities.stream(), Stream.of(label)).toList()));
        StructType types = chosen.schema();
        int count = quantities.size();
        boolean binary = classify;
        JavaRDD<InternalRow> rows = chosen.queryExecution().toRdd().toJavaRDD();
        Function2<JavaSerialized<Totals>, JavaSerialized<Totals>, JavaSerialized<Totals>> add =
                (left, right) -> new JavaSerialized<>(left.content().add(right.content()));
        return rows.mapPartitions(
                        partition -> List.of(new JavaSerialized<>(new Totals(count, binary).add(partition, types)))
                                .iterator())
                .treeAggregate(new JavaSerialized<>(new Totals(count, binary)), add, add)
                .content();
    }

    private List<String> among(List<String> names, String role) {
        return names.stream()
                .map(name -> features.stream()
                        .filter(feature -> Spelling.ofName(feature).equals(Spelling.ofName(name)))
                        .findFirst()
                        .orElseThrow(() -> new IllegalArgumentException(role + " must name features, got "
                                + Spelling.quoted(name) + ", which is not among " + features)))
                .distinct()
                .toList();
    }

    private void requireType(String name, boolean asClasses) {
        DataType type = FieldColumns.field(data, name).dataType();
        if (!(type instanceof NumericType
                || type instanceof BooleanType
                || type instanceof StringType
                || type instanceof NullType
                || (asClasses && type instanceof DateType))) {
            throw new IllegalArgumentException("the column " + Spelling.quoted(name) + " must hold "
                    + (asClasses ? "text, numbers, booleans or dates" : "numbers") + ", got " + type.simpleString()
                    + ": cast it first");
        }
    }

    private static NumberSummary present(String name, NumberSummary numbers) {
        if (numbers.isEmpty()) {
            throw new IllegalArgumentException(
                    "the column " + Spelling.quoted(name) + " must hold numbers, and has none");
        }
        return numbers;
    }

    /** What some rows add up to. Their columns are the quantities, and then the label. */
    private static final class Totals implements Serializable {
        private final List<NumberSummary> numbers;
        private final NumberSummary label = new NumberSummary();
        /** Null if the label is a quantity. */
        private final LabelCounts classes;

        private long rows;

        Totals(int quantities, boolean classify) {
            numbers = Stream.generate(NumberSummary::new).limit(quantities).toList();
            classes = classify ? new LabelCounts() : null;
        }

        Totals add(Iterator<InternalRow> partition, StructType types) {
            List<ColumnReader> columns = ColumnReader.allOf(types);
            ColumnReader labels = columns.get(numbers.size());
            while (partition.hasNext()) {
                InternalRow row = partition.next();
                for (int at = 0; at < numbers.size(); at++) {
                    numbers.get(at).add(columns.get(at).number(row), 1);
                }
                if (classes == null) {
                    label.add(labels.number(row), 1);
                } else {
                    classes.add(labels.value(row), 1, 1);
                }
                rows++;
            }
            return this;
        }

        Totals add(Totals other) {
            for (int at = 0; at < numbers.size(); at++) {
                numbers.get(at).add(other.numbers.get(at));
            }
            label.add(other.label);
            if (classes != null) {
                classes.add(other.classes);
            }
            rows += other.rows;
            return this;
        }
    }
}
