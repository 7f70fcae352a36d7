package io.mxbridge.internal.table;

import io.mxbridge.internal.memory.Block;
import io.mxbridge.internal.memory.IntArray;
import io.mxbridge.internal.memory.LongArray;
import io.mxbridge.internal.table.rows.RowLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;

/** A few MB of a table's contents, column by column, on their way out of a {@link Snapshot} or into a {@link Restore}. */
public final class Chunk implements AutoCloseable {
    private static final long BYTES = 4 << 20;

    final LongArray keys = new LongArray();
    final LongArray lastSteps = new LongArray();
    final IntArray counts = new IntArray();
    final boolean admitted;
    /** The addresses of the weights, and then of each slot. */
    final long[] columns;

    private final List<Block> blocks = new ArrayList<>();
    private final int capacity;

    /** A chunk of rows if {@code admitted}, and otherwise of pending keys, which have no columns. */
    public Chunk(RowLayout layout, boolean admitted, long total) {
        this.admitted = admitted;
        capacity = (int) Math.max(1, Math.min(Math.min(total, 1 << 15), BYTES / layout.rowBytes()));
        keys.reserve(capacity);
        lastSteps.reserve(capacity);
        counts.reserve(capacity);
        for (int column = 0; admitted && column < layout.columns(); column++) {
            blocks.add(new Block(capacity * layout.bytes(column)));
        }
        columns = blocks.stream().mapToLong(Block::address).toArray();
    }

    public int capacity() {
        return capacity;
    }

    public long keysAddress() {
        return keys.address();
    }

    public long weightsAddress() {
        return columns[0];
    }

    /** The addresses of the keys, the last steps, the counts, and then each column of the rows. */
    public long[] addresses() {
        LongStream vectors = LongStream.of(keys.address(), lastSteps.address(), counts.address());
        return LongStream.concat(vectors, LongStream.of(columns)).toArray();
    }

    @Override
    public void close() {
        keys.close();
        lastSteps.close();
        counts.close();
        blocks.forEach(Block::close);
    }
}
