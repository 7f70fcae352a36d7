package io.mxbridge.bridge;

import io.mxbridge.export.Exporter;
import io.mxbridge.internal.export.ExportHeader;
import io.mxbridge.table.Checkpoint;
import io.mxbridge.table.EmbeddingTable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;

/** Writes exports for Python. */
public final class ExporterBridge {
    private ExporterBridge() {}

    public static void table(EmbeddingTable table, Path file, String precision) throws IOException {
        Exporter.write(table, file, ExportHeader.precision(precision));
    }

    public static void tables(Map<String, EmbeddingTable> tables, Path file, String precision) throws IOException {
        Exporter.write(new Checkpoint(tables, Map.of()), file, ExportHeader.precision(precision));
    }

    public static void group(GroupBridge group, Path file, String precision) throws IOException {
        Exporter.write(group.group, file, ExportHeader.precision(precision));
    }

    public static void saved(Path saved, Path file, String precision) throws IOException {
        Exporter.write(saved, file, ExportHeader.precision(precision));
    }
}
