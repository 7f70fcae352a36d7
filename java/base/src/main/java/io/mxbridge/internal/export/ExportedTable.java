package io.mxbridge.internal.export;

import io.mxbridge.internal.JsonValue;
import io.mxbridge.internal.Ranges;
import io.mxbridge.internal.checkpoint.TensorInfo;
import io.mxbridge.table.Precision;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/**
 * One table as an export describes it.
 *
 * @param prefix of its tensors and metadata: empty for a table exported alone, and otherwise its name and a slash
 * @param paddingKeys sorted. They have no rows, and do not count towards a bag's mean
 * @param id that of the table's last save, which its next delta names as its parent; or empty
 */
public record ExportedTable(String prefix, RowCodec codec, long rows, long[] paddingKeys, long step, String id) {
    private static final int LARGEST_DIM = 8192;

    public ExportedTable {
        Ranges.closed("dim", codec.dim(), 1, LARGEST_DIM);
        Ranges.closed("the number of rows in an exported table", rows, 0, Integer.MAX_VALUE);
    }

    static ExportedTable from(String prefix, JsonValue metadata) {
        return new ExportedTable(
                prefix,
                new RowCodec(
                        ExportHeader.precision(
                                metadata.required(prefix + "stored_as").asText()),
                        Integer.parseInt(metadata.required(prefix + "dim").asText())),
                Long.parseLong(metadata.required(prefix + "rows").asText()),
                JsonValue.parse(metadata.required(prefix + "padding_keys").asText()).items().stream()
                        .mapToLong(JsonValue::asLong)
                        .toArray(),
                Long.parseLong(metadata.required(prefix + "step").asText()),
                metadata.path(prefix + "id").asText());
    }

    /** The same table after a delta. */
    public ExportedTable after(long newRows, long newStep, String newId) {
        return new ExportedTable(prefix, codec, newRows, paddingKeys, newStep, newId);
    }

    public TensorInfo keys() {
        return new TensorInfo(prefix + "keys", TensorInfo.Type.I64, List.of(rows));
    }

    public TensorInfo index() {
        return new TensorInfo(prefix + "index", TensorInfo.Type.I32, List.of(RowIndex.slots(rows)));
    }

    public TensorInfo weights() {
        TensorInfo.Type type = switch (codec.precision()) {
            case FP32 -> TensorInfo.Type.F32;
            case FP16 -> TensorInfo.Type.F16;
            case INT8 -> TensorInfo.Type.U8;
        };
        return new TensorInfo(prefix + "weights", type, List.of(rows, (long) codec.dim()));
    }

    /** Only a table that {@link #isScaled} has this tensor. */
    public TensorInfo scalings() {
        return new TensorInfo(prefix + "scale_offset", TensorInfo.Type.F32, List.of(rows, 2L));
    }

    public boolean isScaled() {
        return codec.precision() == Precision.INT8;
    }

    /** What a user may want to know of it. */
    public Map<String, Object> toJson() {
        String precision = ExportHeader.name(codec.precision());
        return JsonValue.object("rows", rows, "dim", codec.dim(), "step", step, "precision", precision, "id", id);
    }

    List<TensorInfo> tensors() {
        List<TensorInfo> tensors = new ArrayList<>(List.of(keys(), index(), weights()));
        if (isScaled()) {
            tensors.add(scalings());
        }
        return tensors;
    }

    void describe(Map<String, String> metadata) {
        metadata.put(prefix + "dim", Integer.toString(codec.dim()));
        metadata.put(prefix + "stored_as", ExportHeader.name(codec.precision()));
        metadata.put(prefix + "rows", Long.toString(rows));
        metadata.put(
                prefix + "padding_keys",
                JsonValue.write(Arrays.stream(paddingKeys).boxed().toList()));
        metadata.put(prefix + "step", Long.toString(step));
        if (!id.isEmpty()) {
            metadata.put(prefix + "id", id);
        }
    }
}
