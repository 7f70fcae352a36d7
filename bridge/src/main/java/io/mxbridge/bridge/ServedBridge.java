package io.mxbridge.bridge;

import io.mxbridge.internal.JsonValue;
import io.mxbridge.internal.Ranges;
import io.mxbridge.internal.checkpoint.FileFormat;
import io.mxbridge.internal.checkpoint.TensorReader;
import io.mxbridge.internal.export.ExportHeader;
import io.mxbridge.internal.export.ExportedFeature;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.table.batch.KeyBatch;
import io.mxbridge.internal.table.search.Nearest;
import io.mxbridge.internal.table.search.Queries;
import io.mxbridge.serve.Bags;
import io.mxbridge.serve.Export;
import io.mxbridge.serve.internal.TableView;
import io.mxbridge.serve.internal.Version;
import io.mxbridge.table.Combiner;
import io.mxbridge.table.Metric;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;

/** One table of a served export, for Python, which has checked each buffer's type and size. It touches no ND4J. */
public final class ServedBridge {
    private final Export export;
    private final String name;

    /** The name is null for an export's only table. */
    public ServedBridge(Export export, String name) {
        this.export = export;
        this.name = name;
    }

    /** Verifies an export's checksums, and returns JSON of its header. It is null for any other kind of our files. */
    public static String describeFile(Path file) throws IOException {
        try (TensorReader reader = new TensorReader(file, FileFormat.values())) {
            if (reader.format() != FileFormat.EXPORT) {
                return null;
            }
            ExportHeader header = ExportHeader.read(reader);
            reader.verify();
            Map<String, Object> tables = new LinkedHashMap<>();
            header.tables().forEach((name, table) -> tables.put(name, table.toJson()));
            return JsonValue.write(JsonValue.object(
                    "precision", ExportHeader.name(header.precision()),
                    "features",
                            header.features().stream()
                                    .map(ExportedFeature::toJson)
                                    .toList(),
                    "metadata", header.application(),
                    "tables", tables));
        }
    }

    /** JSON of a group's features, each with its table's dim. */
    public static String features(Export export) {
        try (Version version = export.acquire()) {
            return JsonValue.write(version.features().stream()
                    .map(feature -> {
                        Map<String, Object> json = feature.toJson();
                        json.put("dim", version.table(feature.table()).dim());
                        return json;
                    })
                    .toList());
        }
    }

    /** Null unless the latest reload failed. */
    public static String failure(Export export) {
        return export.reloadFailure().map(Exception::getMessage).orElse(null);
    }

    public String describe() {
        try (Version version = export.acquire()) {
            return JsonValue.write(version.table(name).exported.toJson());
        }
    }

    public boolean contains(long key) {
        return export.table(name).contains(key);
    }

    /**
     * Returns the table's dim, and writes the rows if it is {@code dim}: a reload may have changed it.
     *
     * @param combiner null for plain keys
     * @param stride the bytes from one row of {@code out} to the next
     */
    public int lookup(
            long keys,
            long count,
            long offsets,
            int width,
            long bags,
            long weights,
            String combiner,
            int dim,
            long out,
            long stride) {
        try (Version version = export.acquire()) {
            TableView table = version.table(name);
            if (table.dim() == dim) {
                copy(keys, count, offsets, width, bags, weights)
                        .read(
                                table,
                                combiner == null ? null : Combiner.valueOf(combiner),
                                (row, values) -> Memory.copy(values, out + row * stride, dim));
            }
            return table.dim();
        }
    }

    /** As {@link TableBridge#nearest}. The export must be pinned, so that the vectors have its dim. */
    public long nearest(
            long vectors,
            long count,
            long k,
            String metric,
            long excluded,
            long excludedCount,
            long offsets,
            long bags,
            long room,
            long keys,
            long scores) {
        Queries queries =
                new Queries(vectors, count, Metric.valueOf(metric)).excluding(excluded, excludedCount, offsets, bags);
        try (Version version = export.acquire()) {
            Nearest search = new Nearest(version.table(name));
            if (search.places(k) == room) {
                search.run(queries, k, keys, scores);
            }
            return search.places(k);
        }
    }

    private static Bags copy(long keys, long count, long offsets, int width, long bags, long weights) {
        long[] ids = new long[(int) Ranges.closed("the number of ids in a batch", count, 0, KeyBatch.LIMIT)];
        Memory.copy(keys, ids);
        if (offsets == 0) {
            return Bags.plain(ids);
        }
        int[] starts = new int[1 + (int) Ranges.closed("the number of bags in a batch", bags, 0, KeyBatch.LIMIT)];
        long origin = Memory.getOffset(offsets, width, 0); // a slice of Arrow lists does not start at 0
        Arrays.setAll(starts, bag ->
                (int) Ranges.closed("offsets", Memory.getOffset(offsets, width, bag) - origin, 0, count));
        float[] scales = weights == 0 ? null : new float[ids.length];
        if (scales != null) {
            Memory.copy(weights, scales, scales.length);
        }
        return new Bags(ids, starts, scales);
    }
}
