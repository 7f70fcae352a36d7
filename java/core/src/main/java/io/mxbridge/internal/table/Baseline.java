package io.mxbridge.internal.table;

import io.mxbridge.internal.table.rows.ChangeLog;

/**
 * A table's last save, delta or load, which its next delta follows.
 *
 * @param base one object for all the tables whose chains start at one file
 * @param log has the changes since then. If it is not the store's own, they are unknown, and a delta holds every key
 */
record Baseline(String id, long step, Object base, ChangeLog log) {
    Baseline untracked() {
        return new Baseline(id, step, base, null);
    }
}
