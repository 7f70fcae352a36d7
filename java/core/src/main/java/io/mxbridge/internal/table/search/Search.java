package io.mxbridge.internal.table.search;

import io.mxbridge.internal.memory.LongArray;
import io.mxbridge.internal.table.index.Arc;
import io.mxbridge.internal.table.index.Entry;
import io.mxbridge.internal.table.rows.RowStore;

/**
 * Runs {@link Nearest} over a table, which the caller keeps from changing.
 *
 * <p>Rows do not know their keys, so the first search lists those, and later ones reuse the list until keys change.
 */
public final class Search implements Candidates, AutoCloseable {
    private final RowStore store;
    private final LongArray keys = new LongArray();
    private long keysVersion = -1;

    public Search(RowStore store) {
        this.store = store;
    }

    /** How many results each query has. */
    public int places(long k) {
        return new Nearest(this).places(k);
    }

    /** Writes {@link #places} keys and float32 scores for each query. */
    public void run(Queries queries, long k, long outKeys, long outScores) {
        listKeys();
        new Nearest(this).run(queries, k, outKeys, outScores);
    }

    @Override
    public int dim() {
        return store.settings.dim();
    }

    @Override
    public long size() {
        return store.pages.size();
    }

    @Override
    public long end() {
        return store.pages.end();
    }

    @Override
    public boolean isInUse(long number) {
        return store.pages.isInUse((int) number);
    }

    @Override
    public long key(long number) {
        return keys.get(number);
    }

    @Override
    public boolean isEncoded() {
        return false;
    }

    @Override
    public long weights(long number, long room, float[] spare) {
        return store.pages.address((int) number);
    }

    @Override
    public void close() {
        keys.close();
    }

    private synchronized void listKeys() {
        if (keysVersion == store.version()) {
            return;
        }
        keys.reserve(store.pages.end());
        store.index.scanInParallel(Arc.WHOLE, (entries, count) -> {
            for (int i = 0; i < count; i++) {
                if (Entry.row(entries[i]) >= 0) {
                    keys.set(Entry.row(entries[i]), Entry.key(entries[i]));
                }
            }
        });
        keysVersion = store.version();
    }
}
