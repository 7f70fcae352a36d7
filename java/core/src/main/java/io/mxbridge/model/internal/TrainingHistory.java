package io.mxbridge.model.internal;

import io.mxbridge.model.internal.batch.Batch;
import io.mxbridge.model.internal.schema.Curve;
import io.mxbridge.model.internal.schema.Field;
import io.mxbridge.model.internal.schema.Label;
import io.mxbridge.model.internal.schema.Schema;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.nd4j.shade.jackson.databind.JsonNode;
import org.nd4j.shade.jackson.databind.node.ArrayNode;
import org.nd4j.shade.jackson.databind.node.JsonNodeFactory;
import org.nd4j.shade.jackson.databind.node.ObjectNode;

/**
 * What a model remembers of the rows that it has learned: their number, a {@link KnotTracker} of each curve, and a
 * {@link ScaleTracker} of each straight line and of a numeric label.
 *
 * <p>When a column gets a new scale its weights stay, as effects per standard deviation. Keeping their slopes instead
 * would carry what was learned from tiny values over to huge ones.
 */
final class TrainingHistory {
    /** By cell. */
    private final Map<Integer, ScaleTracker> scales = new TreeMap<>();

    private final Map<Integer, KnotTracker> knots = new TreeMap<>();
    private long rows;

    TrainingHistory(Schema schema) {
        List<Field> fields = schema.fields();
        for (int cell = 0; cell < fields.size(); cell++) {
            if (fields.get(cell) instanceof Field.Line) {
                scales.put(cell, new ScaleTracker());
            } else if (fields.get(cell) instanceof Field.Quantity quantity) {
                knots.put(cell, new KnotTracker(quantity.curve()));
            }
        }
        if (!schema.label().binary()) {
            scales.put(fields.size(), new ScaleTracker());
        }
    }

    long rows() {
        return rows;
    }

    void count(int more) {
        rows += more;
    }

    /**
     * Returns the schema that fits a batch and those before it, which is nearly always the one given.
     *
     * @param firstPass whether the rows are new. Others tell nothing more of where knots belong
     */
    Schema observe(Batch batch, Schema schema, boolean firstPass) {
        if (scales.isEmpty() && (knots.isEmpty() || !firstPass)) {
            return schema;
        }
        List<Field> fields = new ArrayList<>(schema.fields());
        Label label = schema.label();
        for (Map.Entry<Integer, ScaleTracker> tracked : scales.entrySet()) {
            int cell = tracked.getKey();
            long[] column = batch.column(cell);
            if (cell == fields.size()) {
                Moments fit = tracked.getValue().observe(column, batch.size(), label.center(), label.scale());
                label = fit == null ? label : label.scaled(fit.mean(), fit.stddev());
            } else if (fields.get(cell) instanceof Field.Line line) {
                Moments fit = tracked.getValue().observe(column, batch.size(), line.center(), line.scale());
                fields.set(cell, fit == null ? line : Field.line(line.name(), fit.mean(), fit.stddev()));
            }
        }
        knots.forEach((cell, tracker) -> {
            if (firstPass && fields.get(cell) instanceof Field.Quantity quantity) {
                Curve curve = tracker.observe(batch.column(cell), batch.size(), quantity.curve(), rows);
                fields.set(cell, quantity.with(curve));
            }
        });
        return fields.equals(schema.fields()) && label == schema.label() ? schema : new Schema(fields, label);
    }

    ObjectNode toJson() {
        ObjectNode node = JsonNodeFactory.instance.objectNode().put("rows", rows);
        ArrayNode gauges = node.putArray("gauges");
        scales.values().forEach(tracker -> tracker.addTo(gauges));
        ArrayNode gaps = node.putArray("gaps");
        knots.values().forEach(tracker -> tracker.addTo(gaps));
        return node;
    }

    static TrainingHistory fromJson(JsonNode node, Schema schema) {
        TrainingHistory history = new TrainingHistory(schema);
        history.rows = node.required("rows").asLong();
        Iterator<Integer> gauge = IntStream.range(0, history.scales.size()).iterator();
        history.scales.replaceAll(
                (cell, fresh) -> ScaleTracker.fromJson(node.required("gauges").required(gauge.next())));
        Iterator<Integer> gaps = IntStream.range(0, history.knots.size()).iterator();
        history.knots.replaceAll((cell, fresh) -> KnotTracker.fromJson(
                node.required("gaps").required(gaps.next()),
                ((Field.Quantity) schema.fields().get(cell)).curve()));
        return history;
    }
}
