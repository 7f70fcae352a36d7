package io.mxbridge.internal.table;

import io.mxbridge.internal.Parallel;
import io.mxbridge.internal.kernel.Kernel;
import io.mxbridge.internal.table.batch.BatchPool;
import io.mxbridge.internal.table.batch.Feature;
import io.mxbridge.internal.table.batch.FeatureRows;
import io.mxbridge.internal.table.batch.JaggedBatch;
import io.mxbridge.internal.table.rows.AccessMode;
import io.mxbridge.internal.table.rows.Admission;
import io.mxbridge.internal.table.rows.RowStore;
import io.mxbridge.internal.table.step.FeatureReader;
import io.mxbridge.internal.table.step.Gradients;
import io.mxbridge.internal.table.step.SparseStep;
import io.mxbridge.table.DivergenceException;
import java.lang.ref.Reference;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.locks.Lock;
import java.util.function.Function;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/**
 * Lookups and updates of many features over some tables, on raw memory whose size the caller vouches for. A table's own
 * calls go through its group of one.
 *
 * <p>A call is atomic over all the tables. It checks everything, then reserves room in every table, and only then
 * commits, so a refusal changes none of them. {@link TableLock} gives the order of the locks.
 */
public final class GroupEngine {
    private final TableEngine[] tables;
    private final BatchPool[] pools;
    private final Lock[] turns;
    private final Lock[] readRows;
    private final Lock[] writeRows;

    /** Takes distinct tables, which features then name by their place. */
    public GroupEngine(List<TableEngine> tables) {
        this.tables = tables.toArray(TableEngine[]::new);
        pools = tables.stream().map(table -> table.batches).toArray(BatchPool[]::new);
        turns = inOrder(TableLock::changeTurn);
        readRows = inOrder(TableLock::readRows);
        writeRows = inOrder(TableLock::writeRows);
    }

    public int tableCount() {
        return tables.length;
    }

    /** The number of weights in a row of one of the tables. */
    public int dim(int table) {
        return tables[table].settings().dim();
    }

    /** Copies and checks features, for any number of calls. The caller closes the batch. */
    public JaggedBatch batch(Feature... features) {
        return batch(true, features);
    }

    /** The same, where no table's keys repeat. */
    public JaggedBatch distinctBatch(Feature... features) {
        return batch(false, features);
    }

    /** The rows of each feature in an array of its own. */
    public FeatureRows[] apart(JaggedBatch batch, long... addresses) {
        requireOwn(batch);
        FeatureRows[] rows = new FeatureRows[batch.featureCount()];
        for (int number = 0; number < rows.length; number++) {
            rows[number] = new FeatureRows(addresses[number], bytes(batch.feature(number)));
        }
        return rows;
    }

    /** The rows of all features side by side in one matrix, for which each must have as many as the others. */
    public FeatureRows[] concatenated(JaggedBatch batch, long matrix) {
        requireOwn(batch);
        FeatureRows[] rows = new FeatureRows[batch.featureCount()];
        long stride = 0;
        for (int number = 0; number < rows.length; number++) {
            stride += bytes(batch.feature(number));
        }
        long address = matrix;
        for (int number = 0; number < rows.length; number++) {
            rows[number] = new FeatureRows(address, stride);
            address += bytes(batch.feature(number));
        }
        return rows;
    }

    /** Writes each feature's rows. Training counts the keys, and inserts those that are admitted. */
    public void lookup(JaggedBatch batch, boolean train, FeatureRows[] out) {
        requireOwn(batch);
        IntConsumer read = at -> FeatureReader.read(batch.table(at), bytes(at), out);
        if (train) {
            inTurn(batch, () -> admitThen(batch, at -> AccessMode.LOOKUP, read));
            return;
        }
        IntConsumer find = at -> tables[at].store.resolve(batch.table(at).keys);
        synchronized (batch) {
            Parallel.keepAwake(() -> holding(readRows, batch, () -> eachTable(batch, find.andThen(read))));
        }
    }

    /** Takes one step of each table. */
    public void applyGradients(JaggedBatch batch, FeatureRows[] gradients) {
        applyGradients(batch, gradients, table -> 1);
    }

    /** The same, with what to multiply each table's learning rate by. */
    public void applyGradients(JaggedBatch batch, FeatureRows[] gradients, IntToDoubleFunction rateFactors) {
        IntFunction<Kernel> kernels = at -> tables[at].kernelAt(rateFactors.applyAsDouble(at) * tables[at].nextRate());
        step(batch, gradients, kernels, this::updateMode);
    }

    /** Refuses what a training lookup would, and otherwise allocates what it will need. No table changes. */
    public void reserve(JaggedBatch batch) {
        requireOwn(batch);
        inTurn(batch, () -> holding(writeRows, batch, () -> reserveEach(batch, at -> AccessMode.LOOKUP, false)));
    }

    void step(JaggedBatch batch, FeatureRows[] gradients, IntFunction<Kernel> kernelOf, IntFunction<AccessMode> modes) {
        requireOwn(batch);
        OptionalLong[] diverged = new OptionalLong[tables.length];
        inTurn(batch, () -> {
            Gradients[] sums = checked(batch, gradients);
            // A rate may be a user's code, so it runs on the caller's thread, and while the rows can still be read.
            Kernel[] kernels = new Kernel[tables.length];
            Arrays.setAll(kernels, kernelOf);
            admitThen(batch, modes, at -> {
                diverged[at] = new SparseStep(sums[at], kernels[at], tables[at].settings()).run();
                tables[at].step++;
            });
        });
        for (int at = 0; at < tables.length; at++) {
            if (diverged[at].isPresent()) {
                throw new DivergenceException("key " + diverged[at].getAsLong() + " of " + label(batch, at)
                        + " diverged: values that were not finite were held back, and the rest of the batch was applied."
                        + " Lower the learning rate, or soften the optimizer's other settings");
            }
        }
    }

    public void requireOwn(JaggedBatch batch) {
        if (!batch.isFrom(pools)) {
            throw new IllegalArgumentException("these addresses are another table's or group's: ask "
                    + (tables[0].alone() == this ? tables[0].settings().label() : "this group") + " for its own");
        }
    }

    Gradients[] checked(JaggedBatch batch, FeatureRows[] rows) {
        float largest = 0;
        for (int number = 0; number < rows.length; ) {
            // One scan takes in all the features that lie side by side in a matrix.
            FeatureRows first = rows[number];
            long bytes = batch.feature(number).rows() * first.stride();
            largest = Math.max(largest, Gradients.largestMagnitude(first.address(), bytes));
            for (long scanned = 0; scanned < first.stride(); number++) {
                scanned += bytes(batch.feature(number));
            }
        }
        float bound = largest;
        Gradients[] sums = new Gradients[tables.length];
        eachTable(batch, at -> {
            sums[at] = new Gradients(batch.table(at), rows, bytes(at));
            sums[at].check(bound);
        });
        return sums;
    }

    private JaggedBatch batch(boolean deduplicate, Feature[] features) {
        requireOpen();
        JaggedBatch batch = new JaggedBatch(pools, features);
        try {
            eachTable(
                    batch,
                    at -> batch.table(at)
                            .read(deduplicate, tables[at].settings().paddingKeys()));
            return batch;
        } catch (RuntimeException | Error e) {
            batch.close();
            throw e;
        }
    }

    private AccessMode updateMode(int table) {
        return tables[table].settings().accessThreshold() == 1 ? AccessMode.INSERT : AccessMode.UPDATE_ADMITTED;
    }

    /** Gives the keys their rows in all tables or in none, and runs {@code next} on each table while it is in the cache. */
    private void admitThen(JaggedBatch batch, IntFunction<AccessMode> modes, IntConsumer next) {
        holding(writeRows, batch, () -> {
            reserveEach(
                    batch,
                    modes,
                    IntStream.range(0, tables.length)
                            .noneMatch(at -> admission(at).mayRefuse(batch.table(at).keys)));
            eachTable(batch, at -> {
                admission(at).commit(batch.table(at).keys, modes.apply(at), tables[at].step + 1);
                next.accept(at);
            });
        });
    }

    private void reserveEach(JaggedBatch batch, IntFunction<AccessMode> modes, boolean certain) {
        eachTable(
                batch,
                at -> admission(at).reserve(batch.table(at).keys, modes.apply(at), tables[at].step + 1, certain));
    }

    private Admission admission(int table) {
        return tables[table].store.admission;
    }

    /** Runs once saves and other changes of the tables are over, with the batch to itself. */
    private void inTurn(JaggedBatch batch, Runnable action) {
        for (TableEngine table : tables) {
            table.requireNotSaving();
        }
        TableLock.lockAll(turns);
        try {
            synchronized (batch) {
                requireOpen();
                batch.requireOpen();
                Parallel.keepAwake(action);
            }
        } finally {
            TableLock.unlockAll(turns);
        }
    }

    private void holding(Lock[] rows, JaggedBatch batch, Runnable action) {
        TableLock.lockAll(rows);
        try {
            // Even in its turn: a rate is a user's code, and may have closed either.
            requireOpen();
            batch.requireOpen();
            action.run();
        } finally {
            TableLock.unlockAll(rows);
            Reference.reachabilityFence(this);
        }
    }

    /** Tables run side by side if their keys divide evenly among the threads. Otherwise each divides its own. */
    public void eachTable(JaggedBatch batch, IntConsumer action) {
        long total = 0;
        long largest = 0;
        for (int at = 0; at < tables.length; at++) {
            total += batch.table(at).size();
            largest = Math.max(largest, batch.table(at).size());
        }
        if (total >= 4 * RowStore.GRAIN && total >= 2 * largest * Math.min(Parallel.threads(), 4)) {
            Parallel.forEach(tables.length, 1, (at, end) -> action.accept((int) at));
            return;
        }
        for (int at = 0; at < tables.length; at++) {
            action.accept(at);
        }
    }

    private void requireOpen() {
        for (TableEngine table : tables) {
            table.requireOpen();
        }
    }

    private String label(JaggedBatch batch, int table) {
        String feature = batch.table(table).spans.get(0).feature().name();
        return tables[table].settings().label() + (feature.isEmpty() ? "" : " of feature '" + feature + "'");
    }

    private long bytes(Feature feature) {
        return bytes(feature.table());
    }

    /** The bytes of a row's weights in one of the tables. */
    public long bytes(int table) {
        return (long) dim(table) * Float.BYTES;
    }

    private Lock[] inOrder(Function<TableLock, Lock> which) {
        return Arrays.stream(tables)
                .sorted(Snapshot.ORDER)
                .map(table -> which.apply(table.lock))
                .toArray(Lock[]::new);
    }
}
