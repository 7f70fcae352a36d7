package io.mxbridge.internal.table.batch;

import io.mxbridge.internal.Ranges;
import io.mxbridge.internal.SplitMix64;
import io.mxbridge.internal.memory.Block;
import io.mxbridge.internal.memory.FloatArray;
import io.mxbridge.internal.memory.IntArray;
import io.mxbridge.internal.memory.LongArray;
import io.mxbridge.internal.memory.Memory;
import java.util.List;

/**
 * A batch's keys, de-duplicated, with the rows that were last found for them. A <em>position</em> numbers the keys as
 * given, and a <em>unique</em> numbers the distinct ones in order of first appearance.
 *
 * <p>It is a set of off-heap arrays. One gives each position's unique, some give each unique's key, entry and row, and
 * the rest sort the positions by unique, and then in batch order. A repeated key is thus looked up and updated once, with its
 * gradients summed in a fixed order. Filling it is one pass through a temporary hash set, and takes about 60 bytes for
 * each key that it has room for.
 *
 * <p>A batch belongs to one table, and to one thread at a time. Closing it hands its memory to the table's next batch.
 */
public final class KeyBatch implements AutoCloseable {
    /** The most keys in one batch. */
    public static final int LIMIT = 1 << 28;

    /** The most weights in a row. */
    public static final int LARGEST_DIM = 8192;

    /** Stands in for a missing row, so that readers need no branch: zeros, as long as any row, and never written. */
    public static final long NO_ROW = Memory.zerosForever(3L * LARGEST_DIM * Float.BYTES);

    public static final long UNRESOLVED = -1;

    public BatchPool pool;

    /** By unique: its key, its entry or 0, and the address of its row or {@link #NO_ROW}. */
    public final LongArray keys = new LongArray();

    public final LongArray entries = new LongArray();
    public final LongArray rows = new LongArray();

    /** Room that is reused with the batch: by position, a scale; by {@link #place}, a gradient's address and scale. */
    public final FloatArray scales = new FloatArray();

    public final LongArray gradients = new LongArray();
    public final FloatArray gradientScales = new FloatArray();
    final IntArray bagStarts = new IntArray();

    /** The {@code RowStore}'s version for which the entries and rows hold. */
    public long version;
    /** Whether some key had no row and was not padding, at that version. */
    public boolean incomplete;
    /** The step in which the keys were last noted as used, at that version. */
    public long usedInStep;
    /** Whether the keys were taken on trust as distinct. */
    public boolean mayRepeat;

    private final IntArray uniqueAt = new IntArray();
    private final IntArray firstPlace = new IntArray();
    /** By position: how many earlier ones have its key. */
    private final IntArray repeat = new IntArray();

    private final IntArray occurrences = new IntArray();
    private final IntArray seen = new IntArray();
    private final IntArray rowless = new IntArray();
    private final List<Block> memory = List.of(
            keys,
            entries,
            rows,
            uniqueAt,
            firstPlace,
            repeat,
            occurrences,
            seen,
            rowless,
            scales,
            gradients,
            gradientScales,
            bagStarts);

    private long capacity;
    private int size;
    private int uniques;
    private int rowlessCount;
    private boolean linked;

    KeyBatch() {}

    /** The number of keys, repeats included. */
    public int size() {
        return size;
    }

    /** The power of two of keys that it has room for. */
    public long capacity() {
        return capacity;
    }

    /** The number of distinct keys. */
    public int uniques() {
        return uniques;
    }

    public long key(long unique) {
        return keys.get(unique);
    }

    public int uniqueAt(long position) {
        return uniqueAt.get(position);
    }

    /** Must be called exactly once. */
    @Override
    public void close() {
        pool.give(this);
    }

    /** After {@link #link}: where a position comes once they are sorted by unique. */
    public int place(int position) {
        return uniques == size ? position : firstPlace.get(uniqueAt.get(position)) + repeat.get(position);
    }

    /** After {@link #link}: the {@link #place} at which a unique's positions start, or those of the one before it end. */
    public int firstPlace(long unique) {
        return uniques == size ? (int) unique : firstPlace.get(unique);
    }

    /** After {@link #link}. */
    public int occurrences(long unique) {
        return occurrences.get(unique);
    }

    /** After {@link #link}: counts occurrences that were de-duplicated elsewhere. */
    public void addOccurrences(long unique, long more) {
        occurrences.set(unique, (int) Math.min(Integer.MAX_VALUE, occurrences.get(unique) + more));
    }

    /**
     * Empties the batch, and makes room for {@code count} keys.
     *
     * @param deduplicate false takes them on trust as distinct. One that repeats all the same reads its row, but may
     *     lose one of its two updates
     */
    public void begin(long count, boolean deduplicate) {
        Ranges.closed("the number of ids in a batch", count, 0, LIMIT);
        size = uniques = 0;
        version = UNRESOLVED;
        linked = false;
        mayRepeat = !deduplicate;
        capacity = Long.highestOneBit(Math.max(count, 4) - 1) * 2;
        keys.reserve(capacity);
        entries.reserve(capacity);
        rows.reserve(capacity);
        uniqueAt.reserve(capacity);
        firstPlace.reserve(capacity + 1);
        repeat.reserve(capacity);
        occurrences.reserve(capacity);
        if (deduplicate) {
            seen.reserve(places());
            Memory.fill(seen.address(), places() * Integer.BYTES, Byte.MAX_VALUE);
        }
    }

    /** Adds some of the keys. It reads each once, so a caller who changes them meanwhile can do no harm. */
    public void append(long source, long count) {
        int first = size;
        size += (int) count;
        if (!mayRepeat) {
            deduplicate(source - (long) first * Long.BYTES, first);
            return;
        }
        Memory.copy(source, keys.address() + (long) first * Long.BYTES, count * Long.BYTES);
        for (int position = first; position < size; position++) {
            uniqueAt.set(position, position);
        }
        uniques = size;
    }

    /** Counts each unique's positions, and gives them their places: a counting sort. */
    public void link() {
        if (linked) {
            return;
        }
        linked = true;
        if (uniques == size) {
            for (int at = 0; at < size; at++) {
                occurrences.set(at, 1);
            }
            return;
        }
        Memory.fill(occurrences.address(), (long) uniques * Integer.BYTES, 0);
        for (int position = 0; position < size; position++) {
            int unique = uniqueAt.get(position);
            int earlier = occurrences.get(unique);
            repeat.set(position, earlier);
            occurrences.set(unique, earlier + 1);
        }
        for (int unique = 0, place = 0; unique < uniques; place += occurrences.get(unique++)) {
            firstPlace.set(unique, place);
        }
        firstPlace.set(uniques, size);
    }

    /** Lists the uniques that were resolved to no row. They are usually few, and scattered beyond prediction. */
    public void listRowless() {
        rowless.reserve(keys.bytes() / Long.BYTES);
        int found = 0;
        for (int unique = 0; unique < uniques; unique++) {
            rowless.set(found, unique);
            found += Long.numberOfLeadingZeros(rows.get(unique) ^ NO_ROW) >>> 6;
        }
        rowlessCount = found;
    }

    /** After {@link #listRowless}. */
    public int rowlessCount() {
        return rowlessCount;
    }

    public int rowless(long listed) {
        return rowless.get(listed);
    }

    long bytes() {
        long bytes = 0;
        for (Block block : memory) {
            bytes += block.bytes();
        }
        return bytes;
    }

    void free() {
        memory.forEach(Block::close);
    }

    /** Few collisions mean few mispredicted branches, which is worth the memory while it fits the cache. */
    private long places() {
        return capacity * (capacity <= 1 << 14 ? 4 : 2);
    }

    /** Reads the positions from {@code first} on, given where position 0 would lie. */
    private void deduplicate(long source, int first) {
        long places = places();
        int found = uniques;
        for (int position = first; position < size; position++) {
            long key = Memory.getLong(source + (long) position * Long.BYTES);
            // An empty place holds a huge number, so it leads here, to the next unique. New and repeated keys thus take
            // one path, which on skewed keys is twice as fast as a branch between them.
            keys.set(found, key);
            // The low bits, because keys that come in the index's order, as a checkpoint's do, share their high ones.
            long place = SplitMix64.of(key) & (places - 1);
            int unique = Math.min(seen.get(place), found);
            while (keys.get(unique) != key) {
                place = (place + 1) & (places - 1);
                unique = Math.min(seen.get(place), found);
            }
            seen.set(place, unique);
            uniqueAt.set(position, unique);
            found = Math.max(found, unique + 1);
        }
        uniques = found;
    }
}
