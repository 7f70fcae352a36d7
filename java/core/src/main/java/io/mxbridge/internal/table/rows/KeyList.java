package io.mxbridge.internal.table.rows;

import io.mxbridge.internal.memory.LongArray;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.memory.RadixSort;
import io.mxbridge.internal.table.index.Entry;
import io.mxbridge.internal.table.index.KeyIndex;
import java.util.function.LongConsumer;

/** Keys off the heap, up to a limit. One key more, and the list gives its memory back and only says that it overflowed. */
public final class KeyList implements AutoCloseable {
    private final LongArray keys = new LongArray();
    private final long limit;
    private long size;

    /** The memory is taken with the first key. */
    public KeyList(long limit) {
        this.limit = limit;
    }

    public boolean overflowed() {
        return size > limit;
    }

    public long size() {
        return size;
    }

    /** Where the keys lie, end to end. */
    public long address() {
        return keys.address();
    }

    public void add(long key) {
        if (hasRoom(1)) {
            keys.set(size++, key);
        }
    }

    public void addAll(long address, long count) {
        if (hasRoom(count)) {
            Memory.copy(address, keys.address() + size * Long.BYTES, count * Long.BYTES);
            size += count;
        }
    }

    /** Sorts the keys and drops repeats, so that the list does not depend on which thread added what. */
    public void sortDistinct() {
        if (size > 0 && !overflowed()) {
            RadixSort.sort(keys.address(), size);
            long distinct = 1;
            for (long at = 1; at < size; at++) {
                keys.set(distinct, keys.get(at));
                distinct += keys.get(distinct) == keys.get(distinct - 1) ? 0 : 1;
            }
            size = distinct;
        }
    }

    /** Visits the entries of those keys that an index has. The action may remove them, if no key is listed twice. */
    public void forEachIn(KeyIndex index, LongConsumer action) {
        try (LongArray entries = new LongArray()) {
            entries.reserve(size);
            for (long from = 0; from < size; from += RowStore.GRAIN) {
                long to = Math.min(size, from + RowStore.GRAIN);
                index.find(keys, entries, from, to);
                for (long at = from; at < to; at++) {
                    if (entries.get(at) != Entry.NONE) {
                        action.accept(entries.get(at));
                    }
                }
            }
        }
    }

    @Override
    public void close() {
        keys.close();
    }

    /** Takes the memory for a step that is half done, and so must not fail. Says whether keys are still listed. */
    boolean reserveOrOverflow() {
        try {
            return hasRoom(0);
        } catch (OutOfMemoryError e) {
            overflow();
            return false;
        }
    }

    void overflow() {
        size = limit + 1;
        keys.close();
    }

    private boolean hasRoom(long count) {
        if (size + count > limit) {
            overflow();
            return false;
        }
        keys.reserve(limit);
        return true;
    }
}
