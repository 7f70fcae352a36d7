package io.mxbridge.serve.internal;

import static io.mxbridge.internal.export.RowIndex.NO_ROW;

import io.mxbridge.internal.export.RowCodec;
import io.mxbridge.internal.export.RowIndex;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.memory.Region;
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
        long[] hashes = block.hashes;
        long[] addresses = block.addresses;
        int[] numbers = block.numbers;
        for (int i = 0; i < count; i++) {
            hashes[i] = RowIndex.hash(wanted[from + i]);
            addresses[i] = index.address(index.home(hashes[i]));
        }
        block.touch(count, 0);
        int found = 0;
        int away = 0;
        int[] places = block.places;
        int[] displaced = block.displaced;
        for (int i = 0; i < count; i++) {
            int row = index.rowAtHome(hashes[i], Memory.getInt(addresses[i]));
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
        touch(block, found, keys, Long.BYTES, Integer.MAX_VALUE);
        if (codec.scalingBytes() > 0) {
            touch(block, found, scalings, codec.scalingBytes(), Integer.MAX_VALUE);
        }
        int rowBytes = codec.rowBytes();
        touch(block, live == 0 ? 0 : found, weights, rowBytes, live - 1);
        for (int at = 0; at < found; at++) {
            int i = places[at];
            int row = key(numbers[at]) == wanted[from + i] ? numbers[at] : find(wanted[from + i]);
            if (row != NO_ROW) {
                block.rows[i] = row < live ? region.address(weights + (long) row * rowBytes) : Located.ABSENT;
                block.scalings[i] = scalingAt(row);
            }
        }
    }

    /** Reads every cache line of one tensor's part of each row that was found, where no row is above {@code last}. */
    private void touch(Located block, int count, long tensor, int bytes, int last) {
        for (int i = 0; i < count; i++) {
            block.addresses[i] = region.address(tensor + (long) Math.min(last, block.numbers[i]) * bytes);
        }
        for (int line = 0; line < bytes; line += Memory.LINE) {
            block.touch(count, line);
        }
        if (Integer.bitCount(bytes) != 1) { // such rows start anywhere in a line
            block.touch(count, bytes - 1);
        }
    }
}
