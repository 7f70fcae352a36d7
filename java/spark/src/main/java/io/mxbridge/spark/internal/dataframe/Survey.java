package io.mxbridge.spark.internal.dataframe;

import io.mxbridge.model.internal.cell.Spelling;
import io.mxbridge.model.internal.schema.Curve;
import io.mxbridge.model.internal.schema.Field;
import io.mxbridge.model.internal.schema.Label;
import io.mxbridge.model.internal.schema.Schema;
import io.mxbridge.model.internal.schema.VectorScales;
import io.mxbridge.spark.internal.cluster.SparkFailures;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;

/**
 * Works out a new model's schema from a DataFrame, with a result that does not depend on where its partitions are cut.
 *
 * <p>The first rows show how to take each column, as on every other road. One pass then counts the rows and measures
 * the label. If there are curves or vectors, a second pass samples them. Neither pass reads a category or a bag.
 */
public final class Survey {
    /** The sample goes to the driver, so of long vectors it takes fewer: 64 MB of them. */
    private static final int MOST_SAMPLED_ENTRIES = 1 << 22;

    private static final Set<DataType> INTEGERS =
            Set.of(DataTypes.LongType, DataTypes.IntegerType, DataTypes.ShortType, DataTypes.ByteType);

    private enum Role {
        NUMERIC,
        CATEGORICAL,
        MULTI;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    private final Dataset<Row> data;
    private final List<String> features;
    private final String label;
    private final Map<String, Role> roles = new HashMap<>();
    private String separator = Field.Bag.USUAL_SEPARATOR;
    private String weight;
    private boolean classify;
    private List<String> classes = List.of();

    /**
     * What an untrained model needs to know of its data.
     *
     * @param labelMean the mean of a quantity, or the positive class's share
     * @param keysInARow about how many keys a row has, going by the first ones
     */
    public record Findings(Schema schema, long rows, double labelMean, int keysInARow) {}

    /** Names match in any case. The label is a quantity, unless {@link #classify} is called. */
    public Survey(Dataset<Row> data, List<String> features, String label) {
        this.data = data;
        this.features = List.copyOf(features);
        this.label = label;
    }

    /** Takes these features as quantities. */
    public Survey numeric(List<String> names) {
        names.forEach(name -> requireType(name, false));
        return assign(names, Role.NUMERIC);
    }

    /** Takes these features as categories, even if they hold fractional numbers. */
    public Survey categorical(List<String> names) {
        return assign(names, Role.CATEGORICAL);
    }

    /** Takes these features as text that holds several values. */
    public Survey multi(List<String> names, String between) {
        separator = between;
        return assign(names, Role.MULTI);
    }

    /** Weighs the rows by this column, unless it is null. */
    public Survey weight(String name) {
        if (name != null) {
            requireType(name, false);
        }
        weight = name;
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
        requireType(label, classify);
        return SparkFailures.explained(this::measure);
    }

    private Findings measure() {
        List<Object[]> head = data.select(FieldColumns.find(data, features)).takeAsList(Spelling.SAMPLE_ROWS).stream()
                .map(FieldColumns::fieldValues)
                .toList();
        if (head.isEmpty()) {
            throw new IllegalArgumentException("the data has no rows");
        }
        List<Field> fields = IntStream.range(0, features.size())
                .mapToObj(at -> field(
                        features.get(at), head.stream().map(row -> row[at]).toList()))
                .toList();
        List<Field> measured = fields.stream().filter(Survey::isMeasured).toList();
        List<String> names = Stream.of(measured.stream().map(Field::name), Stream.of(label), Stream.ofNullable(weight))
                .flatMap(some -> some)
                .toList();
        SurveyedColumns columns = new SurveyedColumns(data, names);
        BitSet numeric = new BitSet();
        IntStream.range(0, measured.size())
                .filter(at -> roles.get(names.get(at)) == Role.NUMERIC)
                .forEach(numeric::set);
        Tally tally = columns.tally(numeric, measured.size(), classify);
        if (!tally.empty.isEmpty()) {
            throw withoutNumbers(names.get(tally.empty.nextSetBit(0)));
        }
        if (tally.weights.isEmpty()) {
            throw new IllegalArgumentException(
                    "the weight " + Spelling.quoted(weight) + " is 0 in every row, so there is nothing to learn");
        }
        if (!classify && tally.labels.isEmpty()) {
            throw withoutNumbers(label);
        }
        List<String> pair = classify && classes.isEmpty() ? tally.classes.classes(label) : classes;
        double mean = classify ? tally.classes.share(label, pair) : tally.labels.mean();
        Label target = classify
                ? Label.binary(label, pair.get(0), pair.get(1), mean)
                : Label.numeric(label, mean, tally.labels.stddev());
        Schema schema = new Schema(fields, target.weighted(tally.weights.mean()));
        int entries = meanEntries(schema, head);
        int sampled = Math.min(schema.sampleSize(tally.rows), Math.max(MOST_SAMPLED_ENTRIES / Math.max(entries, 1), 1));
        int keys = entries
                + fields.size()
                + (int) fields.stream().filter(Field::numeric).count() * 2;
        return new Findings(measured.isEmpty() ? schema : fitted(schema, columns, sampled), tally.rows, mean, keys);
    }

    private static Schema fitted(Schema schema, SurveyedColumns columns, int rows) {
        Schema part =
                new Schema(schema.fields().stream().filter(Survey::isMeasured).toList(), schema.label());
        List<long[]> sample = columns.sample(part, rows);
        Iterator<Field> fitted =
                part.fitted(sample.size(), sample::get).fields().iterator();
        return new Schema(
                schema.fields().stream()
                        .map(field -> isMeasured(field) ? fitted.next() : field)
                        .toList(),
                schema.label());
    }

    private Field field(String name, List<Object> values) {
        DataType type = FieldColumns.field(data, name).dataType();
        Role role = roles.get(name);
        if (FieldColumns.isVector(type)) {
            return new Field.Vector(name, VectorScales.NONE);
        }
        if (type instanceof ArrayType || role == Role.MULTI) {
            return new Field.Bag(name, separator);
        }
        // Files and frames show integers as their digits, which do not tell that a column holds only numbers.
        boolean integers = INTEGERS.contains(type);
        List<?> head = integers
                ? values.stream().map(value -> Objects.toString(value, null)).toList()
                : values;
        if (role == null) {
            return Field.suiting(name, head);
        }
        return role == Role.NUMERIC
                ? new Field.Quantity(name, Curve.NONE, false)
                : new Field.Category(name, Spelling.suiting(head));
    }

    private Survey assign(List<String> names, Role role) {
        for (String name : names) {
            String feature = features.stream()
                    .filter(each -> Spelling.ofName(each).equals(Spelling.ofName(name)))
                    .findFirst()
                    .orElseThrow(() -> new IllegalArgumentException(role + " must name features, got "
                            + Spelling.quoted(name) + ", which is not among " + features));
            Role earlier = roles.put(feature, role);
            if (earlier != null && earlier != role) {
                throw new IllegalArgumentException("the column " + Spelling.quoted(name) + " cannot be both " + earlier
                        + " and " + role + ": choose one");
            }
        }
        return this;
    }

    private void requireType(String name, boolean asClasses) {
        DataType type = FieldColumns.field(data, name).dataType();
        if (!(type instanceof NumericType
                || type instanceof BooleanType
                || type instanceof StringType
                || type instanceof NullType
                || (asClasses && type instanceof DateType))) {
            throw FieldColumns.refusal(name, asClasses ? "text, numbers, booleans or dates" : "numbers", type);
        }
    }

    private static boolean isMeasured(Field field) {
        return field instanceof Field.Quantity || field instanceof Field.Vector;
    }

    private static int meanEntries(Schema schema, List<Object[]> head) {
        return (int) Math.ceil(head.stream()
                .filter(row -> schema.hasBags())
                .mapToInt(row -> (schema.encode(row, null).length - schema.cells()) / 2)
                .average()
                .orElse(0));
    }

    private static IllegalArgumentException withoutNumbers(String name) {
        return new IllegalArgumentException("the column " + Spelling.quoted(name) + " must hold numbers, and has none");
    }
}
