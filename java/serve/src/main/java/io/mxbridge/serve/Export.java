package io.mxbridge.serve;

import io.mxbridge.internal.Internal;
import io.mxbridge.internal.export.ExportedFeature;
import io.mxbridge.serve.internal.LiveVersion;
import io.mxbridge.serve.internal.RowSink;
import io.mxbridge.serve.internal.TableView;
import io.mxbridge.serve.internal.Version;
import io.mxbridge.serve.internal.model.ModelView;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * An exported table, group or model, mapped for reading.
 *
 * <pre>{@code
 * try (Export export = Export.open(Path.of("items.export")).watch()) {
 *     float[] rows = export.table().lookup(4, 5, 6);
 * }
 * }</pre>
 *
 * <p>Any thread may call any method. Reads never wait, and each call sees one version, however the export is updated
 * meanwhile. An update that is refused changes nothing.
 *
 * <p>What is mapped is a verified copy, so the file may be cut, overwritten or deleted at any time. One user's processes
 * share the copy, and its memory. It lies below the system property {@code mxbridge.cache}, or else the environment's
 * {@code MXBRIDGE_CACHE}, or else {@code java.io.tmpdir}.
 */
public final class Export implements AutoCloseable {
    private final LiveVersion live;

    private Export(LiveVersion live) {
        this.live = live;
    }

    /**
     * Checks an export against its checksums, and maps it.
     *
     * @throws io.mxbridge.table.InvalidFileException if the file is damaged, truncated, foreign or newer
     */
    public static Export open(Path file) throws IOException {
        return new Export(new LiveVersion(file, ModelView::attach));
    }

    /** The names of the tables. */
    public List<String> tables() {
        try (Version version = acquire()) {
            return List.copyOf(version.tables().keySet());
        }
    }

    /** The names of a group's features, in its order; or none. */
    public List<String> features() {
        try (Version version = acquire()) {
            return version.features().stream().map(ExportedFeature::name).toList();
        }
    }

    /** The text that was saved with the tables. */
    public Map<String, String> metadata() {
        try (Version version = acquire()) {
            return version.metadata();
        }
    }

    /** The table of an export that has only one. */
    public ServedTable table() {
        return table(null);
    }

    /** The table of that name, or of that feature. */
    public ServedTable table(String name) {
        try (Version version = acquire()) {
            version.table(name);
            return new ServedTable(this, name);
        }
    }

    /**
     * The model of an export that has one. It follows every update, and is open for as long as this export.
     *
     * @throws IllegalStateException if the export has only tables
     */
    public ServedModel model() {
        try (Version version = acquire()) {
            ModelView.of(version);
            return new ServedModel(this);
        }
    }

    /** Returns the rows of each feature of an exported group, in its order. Other names in the batch are ignored. */
    public Map<String, float[]> lookup(Map<String, Bags> batch) {
        try (Version version = acquire()) {
            Map<String, float[]> rows = new LinkedHashMap<>();
            for (ExportedFeature feature : requireGroup(version, batch)) {
                TableView table = version.table(feature.table());
                rows.put(feature.name(), ServedTable.rows(table, batch.get(feature.name()), feature.combiner()));
            }
            return rows;
        }
    }

    /** The same side by side, as one {@code [examples, Σ dim]} matrix. An example has one key or bag of each feature. */
    public float[] lookupConcatenated(Map<String, Bags> batch) {
        try (Version version = acquire()) {
            List<ExportedFeature> features = requireGroup(version, batch);
            int examples = batch.get(features.get(0).name()).size();
            int width = features.stream()
                    .mapToInt(feature -> version.table(feature.table()).dim())
                    .sum();
            float[] matrix = ServedTable.matrix(examples, width);
            int column = 0;
            for (ExportedFeature feature : features) {
                Bags bags = batch.get(feature.name());
                if (bags.size() != examples) {
                    throw new IllegalArgumentException(
                            "one matrix needs one key or bag of each feature for each of the " + examples
                                    + " examples, but feature '" + feature.name() + "' has " + bags.size());
                }
                TableView table = version.table(feature.table());
                bags.read(table, feature.combiner(), RowSink.into(matrix, column, width));
                column += table.dim();
            }
            return matrix;
        }
    }

    /**
     * Serves the file as it now is, if it is another export, and then any new deltas in the folder that is followed.
     *
     * @return whether anything changed
     */
    public boolean reload() throws IOException {
        return live.reload();
    }

    /**
     * Takes in a delta of the exported tables: the first since the save that the export was made from or after, and
     * then each next one. The changed rows are held in this process's own memory, until a new export is loaded.
     *
     * @throws io.mxbridge.table.InvalidFileException if it is damaged, repeated, out of order or from another base
     */
    public void applyDelta(Path delta) throws IOException {
        live.applyDelta(delta);
    }

    /** Applies the deltas in a folder, in the order of their chain, now and at every reload. Returns this export. */
    public Export follow(Path folder) throws IOException {
        live.follow(folder);
        return this;
    }

    /** Has a daemon thread {@link #reload} whenever the files change, until this is closed. Returns this export. */
    public Export watch() {
        live.watch();
        return this;
    }

    /** Why the latest reload failed, if it did. A watched export is then still serving an older version. */
    public Optional<Exception> reloadFailure() {
        return live.failure();
    }

    /** An export that stays at the current version, so that several calls agree. The caller closes it. */
    public Export pin() {
        return new Export(live.pin());
    }

    /** The current version, which the caller closes exactly once. */
    @Internal
    public Version acquire() {
        return live.acquire();
    }

    /** Stops watching, and returns the memory once the calls under way have ended. Closing again does nothing. */
    @Override
    public void close() {
        live.close();
    }

    private static List<ExportedFeature> requireGroup(Version version, Map<String, Bags> batch) {
        if (version.features().isEmpty()) {
            throw new IllegalArgumentException("the export is not of a group: look keys up in one of its tables");
        }
        for (ExportedFeature feature : version.features()) {
            if (batch.get(feature.name()) == null) {
                throw new IllegalArgumentException(
                        "the batch must have feature '" + feature.name() + "', got " + batch.keySet());
            }
        }
        return version.features();
    }
}
