package io.mxbridge.internal.table;

import io.mxbridge.internal.Parallel;
import io.mxbridge.table.TableFullException;
import io.mxbridge.table.TableStats;

/** Which keys have rows: the index and the pages together, with admission and the cap. The caller does the locking. */
final class RowStore implements AutoCloseable {
    /** Keys for one thread to take at a time. */
    static final int GRAIN = 512;

    private static final int KEYS_AT_ONCE = 128;

    final TableSettings settings;
    final KeyIndex index = new KeyIndex();
    final RowPages pages;

    long pending;
    long admitted;
    long evicted;

    private final FreshRows freshRows;
    /** Advances whenever a key comes, goes or moves, which outdates what batches have resolved. */
    private long version;

    /** Which of a batch's keys that have no row are to get one. */
    enum Admission {
        /** Those whose count, with this batch, reaches the threshold. The others are to be counted. */
        BY_COUNT,
        /** All of them. */
        ALL,
        /** None of them, but all are to be counted. */
        NONE
    }

    RowStore(TableSettings settings) {
        this.settings = settings;
        pages = new RowPages(settings.rowBytes(), settings.maxBytes());
        freshRows = new FreshRows(settings);
        for (long key : settings.paddingKeys()) {
            KeyIndex.Reservation room = index.new Reservation();
            room.add(key);
            room.make();
            Entry.setRow(index.insert(key), Entry.PADDING);
        }
        long least = bytes() + pages.bytesToReserve(1);
        if (least > settings.maxBytes()) {
            close();
            throw new IllegalArgumentException(
                    "max_bytes must be at least " + least + " to hold any row, got " + settings.maxBytes());
        }
    }

    long bytes() {
        return index.bytes() + pages.bytes();
    }

    TableStats stats() {
        return new TableStats(pages.size(), bytes(), admitted, evicted, pending);
    }

    /** The address of an entry's row, or 0. */
    long row(long entry) {
        int row = entry == Entry.NONE ? Entry.PENDING : Entry.row(entry);
        return row < 0 ? 0 : pages.address(row);
    }

    /** Brings a batch's entries and rows up to date, and changes nothing in the store. */
    void resolve(KeyBatch batch) {
        if (batch.version == version) {
            return;
        }
        batch.incomplete = false;
        Parallel.forEach(batch.uniques(), GRAIN, (from, to) -> {
            for (long first = from; first < to; first += KEYS_AT_ONCE) {
                resolve(batch, first, Math.min(to, first + KEYS_AT_ONCE));
            }
        });
        batch.version = version;
    }

    /**
     * Resolves a linked batch, having given every key an entry, and a row if it is admitted.
     *
     * @param fill whether new rows get their initial values, rather than being left for the caller to write
     * @throws TableFullException with nothing changed
     */
    void admit(KeyBatch batch, Admission admission, boolean fill) {
        resolve(batch);
        if (!batch.incomplete || !makeRoom(batch, admission)) {
            return;
        }
        resolve(batch);
        batch.incomplete = false;
        for (int unique = 0; unique < batch.uniques(); unique++) {
            if (batch.rows.get(unique) == 0) {
                insert(batch, unique, admission);
            }
        }
        Parallel.forEach(batch.uniques(), GRAIN, (from, to) -> settleNewRows(batch, from, to, fill));
        batch.version = ++version;
    }

    /** Makes room for exactly this many more rows. */
    void reserveRows(long rows) {
        requireRoom(rows, pages.bytesToReserve(rows));
        pages.reserve(rows, 0);
    }

    /** Forgets a key, unless it is padding, and says whether it had a row. */
    boolean remove(long entry) {
        int row = Entry.row(entry);
        if (row == Entry.PADDING) {
            return false;
        }
        version++;
        index.remove(entry);
        if (row == Entry.PENDING) {
            pending--;
            return false;
        }
        pages.free(row);
        evicted++;
        return true;
    }

    /** Shrinks the index to its keys, so that its memory is free for rows. */
    void trim() {
        version++;
        index.trim();
    }

    @Override
    public void close() {
        index.close();
        pages.close();
    }

    private void resolve(KeyBatch batch, long from, long to) {
        index.find(batch.keys, batch.entries, from, to);
        for (long unique = from; unique < to; unique++) {
            long row = row(batch.entries.get(unique));
            batch.rows.set(unique, row);
            if (row == 0 && !batch.incomplete) {
                batch.incomplete = true;
            }
        }
    }

    /** Allocates all that the batch will need, and says whether it needs anything. */
    private boolean makeRoom(KeyBatch batch, Admission admission) {
        KeyIndex.Reservation newKeys = index.new Reservation();
        long newRows = 0;
        boolean anyNewKey = false;
        for (int unique = 0; unique < batch.uniques(); unique++) {
            if (batch.rows.get(unique) == 0) {
                if (batch.entries.get(unique) == Entry.NONE) {
                    newKeys.add(batch.key(unique));
                    anyNewKey = true;
                }
                newRows += getsRow(batch, unique, admission) ? 1 : 0;
            }
        }
        long indexBytes = newKeys.bytes();
        long left = requireRoom(newRows, indexBytes + pages.bytesToReserve(newRows));
        pages.reserve(newRows, left / 4);
        if (indexBytes > 0) {
            version++;
            newKeys.make();
        }
        return anyNewKey || newRows > 0;
    }

    /** Returns the bytes that would be left under the cap. */
    private long requireRoom(long newRows, long newBytes) {
        if (pages.size() + newRows > Integer.MAX_VALUE) {
            throw new TableFullException(settings.label() + " cannot hold more than 2147483647 rows: evict some");
        }
        long needed = bytes() + newBytes;
        if (needed > settings.maxBytes()) {
            throw new TableFullException(settings.label() + " would need " + needed + " bytes, but max_bytes is "
                    + settings.maxBytes() + ": evict keys, or raise max_bytes");
        }
        return settings.maxBytes() - needed;
    }

    private boolean getsRow(KeyBatch batch, int unique, Admission admission) {
        long entry = batch.entries.get(unique);
        if (entry != Entry.NONE && Entry.row(entry) == Entry.PADDING) {
            return false;
        }
        long earlier = entry == Entry.NONE ? 0 : Entry.count(entry);
        return admission == Admission.ALL
                || admission == Admission.BY_COUNT && earlier + batch.occurrences(unique) >= settings.accessThreshold();
    }

    /** A new row's address is noted with a minus sign, until {@link #settleNewRows} has seen it. */
    private void insert(KeyBatch batch, int unique, Admission admission) {
        if (batch.entries.get(unique) == Entry.NONE) {
            batch.entries.set(unique, index.insert(batch.key(unique)));
            pending++;
        }
        if (getsRow(batch, unique, admission)) {
            int row = pages.allocate();
            Entry.setRow(batch.entries.get(unique), row);
            batch.rows.set(unique, -pages.address(row));
            pending--;
            admitted++;
        } else {
            batch.incomplete = true;
        }
    }

    private void settleNewRows(KeyBatch batch, long from, long to, boolean fill) {
        for (long unique = from; unique < to; unique++) {
            long row = -batch.rows.get(unique);
            if (row > 0) {
                batch.rows.set(unique, row);
                if (fill) {
                    freshRows.fill(row, batch.key(unique));
                }
            }
        }
    }
}
