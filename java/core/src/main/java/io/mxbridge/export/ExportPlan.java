package io.mxbridge.export;

import io.mxbridge.internal.Ranges;
import io.mxbridge.internal.export.ExportHeader;
import io.mxbridge.internal.export.ExportWriter;
import io.mxbridge.internal.export.ExportedFeature;
import io.mxbridge.internal.export.ExportedTable;
import io.mxbridge.internal.export.RowCodec;
import io.mxbridge.internal.table.Snapshot;
import io.mxbridge.internal.table.rows.TableSettings;
import io.mxbridge.table.Precision;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** An export's tables as they are gathered, each with where its rows will come from. */
final class ExportPlan {
    private final Precision precision;
    private final boolean alone;
    private final List<ExportedFeature> features;
    private final Map<String, String> application;
    private final Map<String, ExportedTable> tables = new LinkedHashMap<>();
    private final Map<String, ExportWriter.Rows> sources = new LinkedHashMap<>();

    /** With {@code alone}, there is one table, and its tensors have no prefix. */
    ExportPlan(Precision precision, boolean alone, List<ExportedFeature> features, Map<String, String> application) {
        this.precision = Objects.requireNonNull(precision, "precision");
        this.alone = alone;
        this.features = features;
        this.application = application;
    }

    void add(String name, Snapshot table) {
        add(
                name,
                table.settings(),
                table.stats().rows(),
                table.step(),
                table.savedId().orElse(""),
                writer -> table.scan(
                        true, (chunk, size) -> writer.add(chunk.keysAddress(), chunk.weightsAddress(), size)));
    }

    void add(String name, TableSettings settings, long rows, long step, String id, ExportWriter.Rows source) {
        String prefix = alone ? "" : Ranges.text("a table's name in a file", name, 255) + "/";
        RowCodec codec = RowCodec.of(precision, settings.dim());
        tables.put(name, new ExportedTable(prefix, codec, rows, settings.paddingKeys(), step, id));
        sources.put(name, source);
    }

    void writeTo(FileChannel channel) throws IOException {
        ExportWriter.write(channel, new ExportHeader(precision, tables, features, application), sources);
    }
}
