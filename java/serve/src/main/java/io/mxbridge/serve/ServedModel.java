package io.mxbridge.serve;

import io.mxbridge.model.internal.schema.Schema;
import io.mxbridge.serve.internal.Version;
import io.mxbridge.serve.internal.model.ModelView;
import java.util.List;
import java.util.Map;

/**
 * The click or rating model in an {@link Export}. A float32 export gives its model's predictions, bit for bit.
 *
 * <pre>{@code
 * try (Export export = Export.open(Path.of("clicks.export"))) {
 *     double chance = export.model().predict(Map.of("user", "007", "city", "Lyon", "price", 12.5));
 * }
 * }</pre>
 *
 * <p>A row maps field names, in any case, to strings, numbers, booleans, UUIDs, or dates and times. A bag takes a
 * collection, an array or separated text, and a sparse vector a map from indexes to numbers. A value that is absent, null,
 * blank, NaN or new to the model adds nothing, and names that are not fields are ignored.
 *
 * <p>Any number of threads may score at once. Each call uses the version that is current when it starts, and
 * {@link Export#pin} holds one over several calls.
 */
public final class ServedModel {
    private final Export export;

    ServedModel(Export export) {
        this.export = export;
    }

    /** The names of the fields. */
    public List<String> fields() {
        return schema().names();
    }

    /** The name of what is predicted. */
    public String label() {
        return schema().label().name();
    }

    /** The negative and the positive class, or nothing if the label is a number. */
    public List<String> classes() {
        return schema().label().classes();
    }

    /**
     * Returns the predicted number, or the probability of the positive class.
     *
     * @throws IllegalArgumentException if a numeric field has no number, or the row has entries but none for a field
     */
    public double predict(Map<String, ?> row) {
        try (Version version = export.acquire()) {
            ModelView model = ModelView.of(version);
            return model.predictOne(model.schema().valuesOf(row));
        }
    }

    /** Scores several rows, all by one version. */
    public double[] predict(List<? extends Map<String, ?>> rows) {
        try (Version version = export.acquire()) {
            ModelView model = ModelView.of(version);
            return model.<Map<String, ?>>predictAll(rows, model.schema()::valuesOf);
        }
    }

    /**
     * Says why a row has its score. A field gets its own weights' part, and half of every pair that it is in.
     *
     * @return each field's contribution by its name, and the base by the empty name. They sum to the predicted number, or
     *     to the logit of the probability
     */
    public Map<String, Double> explain(Map<String, ?> row) {
        try (Version version = export.acquire()) {
            return ModelView.of(version).explain(row);
        }
    }

    private Schema schema() {
        try (Version version = export.acquire()) {
            return ModelView.of(version).schema();
        }
    }
}
