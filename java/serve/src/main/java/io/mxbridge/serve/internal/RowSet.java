package io.mxbridge.serve.internal;

import static io.mxbridge.internal.export.RowIndex.NO_ROW;

import io.mxbridge.internal.export.RowCodec;
import io.mxbridge.internal.export.RowIndex;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.memory.Prefetch;
import io.mxbridge.internal.memory.Region;
import io.mxbridge.internal.memory.Scratch;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Keys with their encoded rows and their index: a table of a mapped export, or what deltas have changed of one.
 *
 * @param live so many rows have weights, and the rest up to {@code size} stand for keys that were removed
 * @param keys where that tensor starts in the region, as do the next two
 */
record RowSet(
        Region region, RowCodec codec, RowIndex index, int live, int size, long keys, long weights, long scalings) {
    long keyAt(int row) {
        return region.address(keys + (long) row * Long.BYTES);
    }

    long key(int row) {
        return Memory.getLong(keyAt(row));
    }

    LongStream keys(int from, int to) {
        return IntStream.range(from, to).mapToLong(this::key);
    }

    long rowAt(int row) {
        return region.address(weights + (long) row * codec.rowBytes());
    }

    long scalingAt(int row) {
        return region.address(scalings + (long) row * codec.scalingBytes());
    }

    /** The number of a key's row, or {@link RowIndex#NO_ROW}. */
    int find(long key) {
        long hash = RowIndex.hash(key);
        for (long slot = index.home(hash); ; slot = index.next(slot)) {
            slot = index.probe(slot, hash);
            int row = index.row(slot);
            if (row == NO_ROW || key(row) == key) {
                return row;
            }
        }
    }

    /**
     * Sets the addresses of those of some keys that are here, and brings their rows into the cache.
     *
     * <p>A key costs a miss in the index, and then one each for its key, its weights and its scaling. The loops that
     * miss do nothing else, and have no branch that waits for a read, so the misses of many keys overlap.
     */
    void locate(long[] wanted, int from, int count, Located block) {
        int found = candidates(wanted, from, count, block);
        long keyList = Scratch.address();
        long scalingList = keyList + (long) found * Long.BYTES;
        long rowList = scalingList + (long) found * Long.BYTES;
        for (int at = 0; at < found; at++) {
            int row = block.numbers[at];
            long offset = (long) at * Long.BYTES;
            Memory.putLong(keyList + offset, keyAt(row));
            Memory.putLong(scalingList + offset, scalingAt(row));
            Memory.putLong(rowList + offset, rowAt(Math.min(row, live - 1)));
        }
        Prefetch.lines(keyList, codec.scalingBytes() == 0 ? found : 2 * found, 0);
        Prefetch.rows(rowList, live == 0 ? 0 : found, 0, codec.rowBytes());
        for (int at = 0; at < found; at++) {
            int i = block.places[at];
            long offset = (long) at * Long.BYTES;
            if (Memory.getLong(Memory.getLong(keyList + offset)) == wanted[from + i] && block.numbers[at] < live) {
                block.rows[i] = Memory.getLong(rowList + offset);
                block.scalings[i] = Memory.getLong(scalingList + offset);
            } else {
                locateAlone(wanted[from + i], block, i);
            }
        }
    }

    /** Lists in the block the rows that the index names for some keys, which may yet be other keys'. */
    private int candidates(long[] wanted, int from, int count, Located block) {
        long[] hashes = block.hashes;
        long homes = Scratch.address();
        for (int i = 0; i < count; i++) {
            hashes[i] = RowIndex.hash(wanted[from + i]);
            Memory.putLong(homes + (long) i * Long.BYTES, index.address(index.home(hashes[i])));
        }
        Prefetch.lines(homes, count, 0);
        int found = 0;
        int away = 0;
        int[] numbers = block.numbers;
        int[] places = block.places;
        int[] displaced = block.displaced;
        for (int i = 0; i < count; i++) {
            int row = index.rowAtHome(hashes[i], Memory.getInt(Memory.getLong(homes + (long) i * Long.BYTES)));
            numbers[found] = row;
            places[found] = displaced[away] = i;
            found += ~row >>> 31;
            away += row >>> 31;
        }
        for (int at = 0; at < away; at++) {
            int i = displaced[at];
            int row = index.row(index.probe(index.home(hashes[i]), hashes[i]));
            numbers[found] = row;
            places[found] = i;
            found += ~row >>> 31;
        }
        return found;
    }

    private void locateAlone(long key, Located block, int place) {
        int row = find(key);
        if (row != NO_ROW) {
            block.rows[place] = row < live ? rowAt(row) : Located.ABSENT;
            block.scalings[place] = scalingAt(row);
        }
    }
}
