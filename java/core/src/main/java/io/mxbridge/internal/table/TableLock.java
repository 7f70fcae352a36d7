package io.mxbridge.internal.table;

import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Who may use a table, as two read-write locks.
 *
 * <pre>
 *           turn        rows
 * read                  shared
 * save      shared
 * change    exclusive   exclusive
 * </pre>
 *
 * <p>With one lock, a change that waits for a save would make every later read queue behind it. Here it waits for its
 * turn, of which reads know nothing, and asks for the rows only once no save can be under way.
 *
 * <p>Nothing deadlocks, because all take what they need in one order: the turns of their tables by {@link #rank}, the
 * monitor of their batch, and then the rows by rank. So whoever waits for a save holds nothing that a read needs.
 *
 * <p>Saves of one table also queue at a third lock, so that each knows which it follows. They take it after their turns,
 * and keep it while they wait for the disk.
 */
final class TableLock {
    private static final AtomicLong CREATED = new AtomicLong();

    final long rank = CREATED.incrementAndGet();

    final ReentrantLock saves = new ReentrantLock();

    private final ReentrantReadWriteLock turn = new ReentrantReadWriteLock();
    private final ReentrantReadWriteLock rows = new ReentrantReadWriteLock();

    static void lockAll(Lock[] locks) {
        for (Lock lock : locks) {
            lock.lock();
        }
    }

    static void unlockAll(Lock[] locks) {
        for (int at = locks.length - 1; at >= 0; at--) {
            locks[at].unlock();
        }
    }

    Lock saveTurn() {
        return turn.readLock();
    }

    Lock changeTurn() {
        return turn.writeLock();
    }

    Lock readRows() {
        return rows.readLock();
    }

    Lock writeRows() {
        return rows.writeLock();
    }

    boolean isSavedByThisThread() {
        return turn.getReadHoldCount() > 0;
    }
}
