package io.mxbridge.serve.internal;

import static io.mxbridge.internal.export.RowIndex.NO_ROW;

import io.mxbridge.internal.Parallel;
import io.mxbridge.internal.export.ExportedTable;
import io.mxbridge.internal.export.RowCodec;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.table.search.Candidates;
import java.util.Arrays;

/** One table of a {@link Version}. It never changes, and may be read only while that version is held. */
public final class TableView implements Candidates {
    /** The keys for one thread to take at a time. */
    static final int GRAIN = 2048;

    public final ExportedTable exported;

    final RowSet file;
    /** What deltas have changed, which counts in place of the file's rows, or null. */
    final RowSet changes;

    private final RowCodec codec;

    TableView(ExportedTable exported, RowSet file, RowSet changes) {
        this.exported = exported;
        this.file = file;
        this.changes = changes;
        codec = exported.codec();
    }

    public long step() {
        return exported.step();
    }

    public RowCodec codec() {
        return codec;
    }

    @Override
    public int dim() {
        return codec.dim();
    }

    @Override
    public long size() {
        return exported.rows();
    }

    public boolean contains(long key) {
        int changed = changes == null ? NO_ROW : changes.find(key);
        return changed == NO_ROW ? file.find(key) != NO_ROW : changed < changes.live();
    }

    /** Writes the rows of the first {@code count} keys, {@code stride} apart, on this thread and with no allocation. */
    public void read(long[] keys, int count, float[] out, int first, int stride) {
        Located block = Located.ofThisThread();
        for (int from = 0; from < count; from += Located.KEYS) {
            int size = Math.min(Located.KEYS, count - from);
            locate(keys, from, size, block);
            for (int i = 0; i < size; i++) {
                decode(block, i, out, first + (from + i) * stride);
            }
        }
    }

    /** Passes each key's row to a sink, on several threads if there are many. */
    public void read(long[] keys, RowSink sink) {
        Parallel.forEach(keys.length, GRAIN, (start, end) -> {
            Located block = Located.ofThisThread();
            float[] row = new float[dim()];
            for (int from = (int) start; from < end; from += Located.KEYS) {
                int size = (int) Math.min(Located.KEYS, end - from);
                locate(keys, from, size, block);
                for (int i = 0; i < size; i++) {
                    decode(block, i, row, 0);
                    sink.put(from + i, row);
                }
            }
        });
    }

    /** The rows are numbered through the file's, and then through the changed ones. */
    @Override
    public long end() {
        return (long) file.live() + (changes == null ? 0 : changes.live());
    }

    @Override
    public boolean isInUse(long number) {
        return changes == null || number >= file.live() || changes.find(key(number)) == NO_ROW;
    }

    @Override
    public long key(long number) {
        return number < file.live() ? file.key((int) number) : changes.key((int) (number - file.live()));
    }

    @Override
    public boolean isEncoded() {
        return codec.rowBytes() != dim() * Float.BYTES;
    }

    @Override
    public long weights(long number, long room, float[] spare) {
        RowSet rows = number < file.live() ? file : changes;
        int row = (int) (number < file.live() ? number : number - file.live());
        if (!isEncoded()) {
            return rows.rowAt(row);
        }
        codec.decode(rows.rowAt(row), rows.scalingAt(row), spare, 0);
        Memory.copy(spare, room, spare.length);
        return room;
    }

    void locate(long[] keys, int from, int count, Located block) {
        Arrays.fill(block.rows, 0, count, Located.ABSENT);
        file.locate(keys, from, count, block);
        if (changes != null) {
            changes.locate(keys, from, count, block);
        }
    }

    void freeChanges() {
        if (changes != null) {
            changes.region().close();
        }
    }

    private void decode(Located block, int at, float[] out, int first) {
        if (block.rows[at] == Located.ABSENT) {
            Arrays.fill(out, first, first + dim(), 0);
        } else {
            codec.decode(block.rows[at], block.scalings[at], out, first);
        }
    }
}
