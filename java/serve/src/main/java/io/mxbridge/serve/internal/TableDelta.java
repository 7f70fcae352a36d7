package io.mxbridge.serve.internal;

import io.mxbridge.internal.JsonValue;
import io.mxbridge.internal.Ranges;
import io.mxbridge.internal.checkpoint.TensorInfo;
import io.mxbridge.internal.checkpoint.TensorReader;
import io.mxbridge.internal.export.RowIndex;
import io.mxbridge.internal.memory.Block;
import io.mxbridge.internal.memory.Memory;
import java.io.IOException;
import java.util.List;
import java.util.stream.LongStream;

/**
 * As much of one table's delta as serving needs: its place in the chain, its rows, and the keys that went.
 *
 * @param rows the table's, after the delta
 * @param listed the keys that were removed, or if {@code listsKept} all those that were not
 */
record TableDelta(
        String parent,
        long parentStep,
        String id,
        long step,
        long rows,
        TensorInfo keys,
        TensorInfo weights,
        TensorInfo listed,
        boolean listsKept) {
    private static final int CHUNK_BYTES = 1 << 20;

    static TableDelta from(String prefix, JsonValue metadata) {
        long changed = count(metadata, prefix + "changed_rows");
        boolean listsKept = metadata.has(prefix + "kept");
        String list = prefix + (listsKept ? "kept" : "removed");
        return new TableDelta(
                metadata.required(prefix + "parent").asText(),
                count(metadata, prefix + "parent_step"),
                metadata.required(prefix + "id").asText(),
                count(metadata, prefix + "step"),
                count(metadata, prefix + "rows"),
                new TensorInfo(prefix + "keys", TensorInfo.Type.I64, List.of(changed)),
                new TensorInfo(
                        prefix + "weights", TensorInfo.Type.F32, List.of(changed, count(metadata, prefix + "dim"))),
                new TensorInfo(list + "_keys", TensorInfo.Type.I64, List.of(count(metadata, list))),
                listsKept);
    }

    long dim() {
        return weights.shape().get(1);
    }

    /** The table after this delta. It has the old one's file, and changes of its own, which include the old one's. */
    TableView applyTo(TableView table, TensorReader reader) throws IOException {
        RowSet old = table.changes;
        try (RowSetBuilder list = new RowSetBuilder(table.codec(), 0, length(listed))) {
            scan(reader, listed, null, (key, row) -> list.add(key));
            long rowsAtMost = length(keys) + (old == null ? 0 : old.live());
            try (RowSetBuilder next = new RowSetBuilder(
                    table.codec(), rowsAtMost, hidden(table, list).count())) {
                scan(reader, keys, weights, next::encode);
                for (int row = 0; old != null && row < old.live(); row++) {
                    if (list.has(old.key(row)) == listsKept) {
                        next.copy(old, row);
                    }
                }
                hidden(table, list).forEach(next::add);
                return new TableView(table.exported.after(rows, step, id), table.file, next.build());
            }
        }
    }

    /** The keys of the export's file that this delta or an earlier one has removed. Some may come twice. */
    private LongStream hidden(TableView table, RowSetBuilder list) {
        RowSet old = table.changes;
        return LongStream.concat(
                old == null ? LongStream.empty() : old.keys(old.live(), old.size()),
                listsKept
                        ? table.file.keys(0, table.file.live()).filter(key -> !list.has(key))
                        : list.keys().filter(key -> table.file.find(key) != RowIndex.NO_ROW));
    }

    private interface RowVisitor {
        void visit(long key, long weights);
    }

    /** Reads keys a chunk at a time, with their rows unless {@code values} is null. */
    private static void scan(TensorReader reader, TensorInfo keys, TensorInfo values, RowVisitor visitor)
            throws IOException {
        long rowBytes = values == null ? 0 : values.bytesPerKey();
        long atOnce = CHUNK_BYTES / (Long.BYTES + rowBytes);
        try (Block chunk = new Block(CHUNK_BYTES)) {
            long rows = chunk.address() + atOnce * Long.BYTES;
            for (long first = 0; first < length(keys); first += atOnce) {
                int count = (int) Math.min(atOnce, length(keys) - first);
                reader.read(keys, first * Long.BYTES, Memory.view(chunk.address(), count * Long.BYTES));
                if (values != null) {
                    reader.read(values, first * rowBytes, Memory.view(rows, (int) (count * rowBytes)));
                }
                for (long at = 0; at < count; at++) {
                    visitor.visit(Memory.getLong(chunk.address() + at * Long.BYTES), rows + at * rowBytes);
                }
            }
        }
    }

    private static long length(TensorInfo tensor) {
        return tensor.shape().get(0);
    }

    private static long count(JsonValue metadata, String name) {
        return Ranges.closed(name, Long.parseLong(metadata.required(name).asText()), 0, Long.MAX_VALUE / 2);
    }
}
