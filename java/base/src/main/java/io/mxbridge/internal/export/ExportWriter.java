package io.mxbridge.internal.export;

import io.mxbridge.internal.Parallel;
import io.mxbridge.internal.checkpoint.FileFormat;
import io.mxbridge.internal.checkpoint.TensorInfo;
import io.mxbridge.internal.checkpoint.TensorWriter;
import io.mxbridge.internal.memory.Block;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.memory.Region;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.util.Map;

/** Streams one table's rows into an export. It holds a chunk of them, and the index, which is 8 bytes a row. */
public final class ExportWriter implements AutoCloseable {
    private static final int VERSION = 1;
    /** The weights for one thread to encode at a time. */
    private static final int GRAIN = 1 << 15;

    private final TensorWriter out;
    private final ExportedTable table;
    private final Region slots;
    private final RowIndex index;
    private final Block codes = new Block();
    private final Block scalings = new Block();
    private long written;

    /** Passes all of one table's rows to {@link #add}. */
    @FunctionalInterface
    public interface Rows {
        void scan(ExportWriter writer) throws IOException;
    }

    private ExportWriter(TensorWriter out, ExportedTable table) {
        this.out = out;
        this.table = table;
        slots = Region.zeros(table.index().bytes());
        index = new RowIndex(slots, 0, (int) table.rows());
    }

    /** Writes a whole export, given the rows of each of the header's tables. */
    public static void write(FileChannel channel, ExportHeader header, Map<String, Rows> rows) throws IOException {
        TensorWriter out = new TensorWriter(channel, FileFormat.EXPORT, VERSION, header.describe(), header.tensors());
        for (Map.Entry<String, ExportedTable> table : header.tables().entrySet()) {
            try (ExportWriter writer = new ExportWriter(out, table.getValue())) {
                rows.get(table.getKey()).scan(writer);
                writer.appendIndex();
            }
        }
        out.finish();
    }

    /** Adds {@code count} int64 keys, which no earlier call had, with their float32 rows. */
    public void add(long keys, long weights, int count) {
        if (written + count > table.rows()) {
            throw new IllegalStateException("the source changed while it was exported: try again");
        }
        RowCodec codec = table.codec();
        long rows = codes.reserveBytes((long) count * codec.rowBytes());
        long scaled = scalings.reserveBytes((long) count * codec.scalingBytes());
        Parallel.forEach(count, Math.max(1, GRAIN / codec.dim()), (from, to) -> {
            for (long row = from; row < to; row++) {
                codec.encode(
                        Memory.getLong(keys + row * Long.BYTES),
                        weights + row * codec.dim() * Float.BYTES,
                        rows + row * codec.rowBytes(),
                        scaled + row * codec.scalingBytes());
            }
        });
        for (long row = 0; row < count; row++) {
            index.add(Memory.getLong(keys + row * Long.BYTES), (int) written++);
        }
        append(table.keys(), keys, count);
        append(table.weights(), rows, count);
        if (table.isScaled()) {
            append(table.scalings(), scaled, count);
        }
    }

    @Override
    public void close() {
        slots.close();
        codes.close();
        scalings.close();
    }

    private void appendIndex() {
        long bytes = table.index().bytes();
        for (long at = 0; at < bytes; at += Region.REACH) {
            append(table.index(), slots.address(at), Math.min(Region.REACH, bytes - at) / Integer.BYTES);
        }
    }

    private void append(TensorInfo tensor, long address, long count) {
        try {
            out.append(tensor, Memory.view(address, (int) (count * tensor.bytesPerKey())));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
