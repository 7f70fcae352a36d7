package io.mxbridge.serve.internal;

import io.mxbridge.internal.Ranges;
import io.mxbridge.internal.export.RowCodec;
import io.mxbridge.internal.export.RowIndex;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.memory.Region;
import java.util.stream.LongStream;

/** Fills a {@link RowSet} in this process's own memory: first rows, then keys with none. A key's first mention counts. */
final class RowSetBuilder implements AutoCloseable {
    private final RowSet room;
    private int live;
    private int size;
    private boolean built;

    RowSetBuilder(RowCodec codec, long mostRows, long mostBareKeys) {
        long most = Ranges.closed("the keys that deltas change", mostRows + mostBareKeys, 0, Integer.MAX_VALUE);
        long keys = (mostRows * codec.rowBytes() + Long.BYTES - 1) & -Long.BYTES;
        long scalings = keys + most * Long.BYTES;
        long index = scalings + most * codec.scalingBytes();
        Region region = Region.zeros(index + RowIndex.slots(most) * Integer.BYTES);
        room = new RowSet(region, codec, new RowIndex(region, index, (int) most), 0, 0, keys, 0, scalings);
    }

    boolean has(long key) {
        return room.find(key) != RowIndex.NO_ROW;
    }

    LongStream keys() {
        return room.keys(0, size);
    }

    /** Adds a row of float32 weights. */
    void encode(long key, long weights) {
        if (add(key)) {
            room.codec().encode(key, weights, room.rowAt(live), room.scalingAt(live++));
        }
    }

    void copy(RowSet from, int row) {
        if (add(from.key(row))) {
            Memory.copy(from.rowAt(row), room.rowAt(live), room.codec().rowBytes());
            Memory.copy(
                    from.scalingAt(row), room.scalingAt(live++), room.codec().scalingBytes());
        }
    }

    /** Adds a key, and returns whether it is new. */
    boolean add(long key) {
        if (has(key)) {
            return false;
        }
        Memory.putLong(room.keyAt(size), key);
        room.index().add(key, size++);
        return true;
    }

    /** Hands the memory over to the result. */
    RowSet build() {
        built = true;
        return new RowSet(
                room.region(), room.codec(), room.index(), live, size, room.keys(), room.weights(), room.scalings());
    }

    @Override
    public void close() {
        if (!built) {
            room.region().close();
        }
    }
}
