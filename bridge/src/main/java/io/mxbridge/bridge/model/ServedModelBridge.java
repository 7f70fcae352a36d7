package io.mxbridge.bridge.model;

import static io.mxbridge.bridge.model.PredictorBridge.TRAINING;

import io.mxbridge.internal.JsonValue;
import io.mxbridge.internal.checkpoint.FileFormat;
import io.mxbridge.internal.checkpoint.TensorReader;
import io.mxbridge.serve.Export;
import io.mxbridge.serve.internal.Version;
import io.mxbridge.serve.internal.model.ModelView;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * The model in an export. Python lays a row's values out by the fields of the version that it last saw, and names that
 * version by its serial, so that a row costs one call.
 */
public record ServedModelBridge(Export export) implements AutoCloseable {
    /** Opens a file that nothing will update, or returns null if it is of another of our formats. */
    public static ServedModelBridge openIfExport(Path file) throws IOException {
        try (TensorReader reader = new TensorReader(file, FileFormat.values())) {
            return reader.format() == FileFormat.EXPORT ? new ServedModelBridge(Export.open(file)) : null;
        }
    }

    /** The same at the current version, which is held until the result is closed. */
    public ServedModelBridge pin() {
        return new ServedModelBridge(export.pin());
    }

    /** It may score only while the export stays at this version, as a pinned one does. */
    public PredictorBridge predictor() {
        try (Version version = export.acquire()) {
            return new PredictorBridge(ModelView.of(version));
        }
    }

    /** As {@link ModelBridge#describe}, with the version's {@code serial}. */
    public String describe() {
        try (Version version = export.acquire()) {
            ModelView model = ModelView.of(version);
            Map<String, Object> facts = JsonValue.object("min_count", 1, "max_rows", null);
            model.stored().json().fields().forEach((name, value) -> facts.put(name, value.plain()));
            facts.putAll(model.schema().toJson());
            facts.putAll(
                    JsonValue.object("serial", model.serial(), "keys", model.keys(), "table_bytes", model.bytes()));
            facts.put(
                    TRAINING,
                    JsonValue.parseAsPythonWrites(version.metadata().getOrDefault(TRAINING, "{}"))
                            .plain());
            return JsonValue.write(facts);
        }
    }

    /** Scores a JSON list of values, or returns NaN if the version is another by now. */
    public double predictRow(long serial, String values) {
        try (Version version = export.acquire()) {
            ModelView model = ModelView.of(version);
            return model.serial() == serial
                    ? model.predictOne(valuesOf(JsonValue.parseAsPythonWrites(values)))
                    : Double.NaN;
        }
    }

    /** Scores a JSON list of such lists, or returns false if the version is another by now. */
    public boolean predictRows(long serial, String rows, long out) {
        try (Version version = export.acquire()) {
            ModelView model = ModelView.of(version);
            if (model.serial() == serial) {
                double[] predictions =
                        model.predictAll(JsonValue.parseAsPythonWrites(rows).items(), ServedModelBridge::valuesOf);
                PredictorBridge.write(predictions, predictions.length, out, 0);
            }
            return model.serial() == serial;
        }
    }

    @Override
    public void close() {
        export.close();
    }

    private static Object[] valuesOf(JsonValue row) {
        return ((List<?>) row.plain()).toArray();
    }
}
