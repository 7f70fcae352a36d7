package io.mxbridge.model.internal;

import io.mxbridge.internal.memory.Block;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.table.GroupEngine;
import io.mxbridge.internal.table.TableEngine;
import io.mxbridge.internal.table.batch.Feature;
import io.mxbridge.internal.table.batch.JaggedBatch;
import io.mxbridge.internal.table.batch.KeyBatch;
import io.mxbridge.internal.table.step.Gradients;
import io.mxbridge.table.DivergenceException;
import io.mxbridge.table.EmbeddingTable;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntUnaryOperator;

/**
 * A machine's tables as a group. Each has one feature, which is the distinct keys of a batch, so the group's matrix has
 * the row {@code [w | v]} for each key.
 */
final class ModelTables {
    private final List<TableEngine> tables;
    private final GroupEngine group;
    private final int width;

    ModelTables(List<EmbeddingTable> tables) {
        this.tables = tables.stream().map(EmbeddingTable::engine).toList();
        group = new GroupEngine(this.tables);
        width = tables.stream().mapToInt(EmbeddingTable::dim).sum();
    }

    /** Starts on the first {@code count} of some keys, which are distinct and so are not de-duplicated again. */
    Step begin(long[] keys, int count) {
        Block staged = new Block((long) count * Math.max(width * Float.BYTES, Long.BYTES));
        try {
            Memory.copy(keys, staged.address(), count);
            Feature[] features = new Feature[tables.size()];
            Arrays.setAll(features, table -> Feature.plain("", table, staged.address(), count));
            return new Step(group.distinctBatch(features), staged, count);
        } catch (RuntimeException | Error e) {
            staged.close();
            throw e;
        }
    }

    /** A read and the update after it, between the group and the arithmetic, whose arrays are on the heap. */
    final class Step implements AutoCloseable {
        private final JaggedBatch batch;
        private final Block staged;
        private final int count;

        private Step(JaggedBatch batch, Block staged, int count) {
            this.batch = batch;
            this.staged = staged;
            this.count = count;
        }

        /** The number of keys. */
        int count() {
            return count;
        }

        /** Has a training {@link #read} count each key this many times, rather than once. */
        void countAs(IntUnaryOperator occurrences) {
            for (int table = 0; table < tables.size(); table++) {
                KeyBatch keys = batch.table(table).keys;
                keys.link();
                for (int key = 0; key < count; key++) {
                    keys.addOccurrences(key, occurrences.applyAsInt(key) - 1);
                }
            }
        }

        /** Gives the keys these rows, whether or not they were admitted. */
        void write(float[] rows) {
            for (int table = 0, first = 0; table < tables.size(); table++) {
                int dim = group.dim(table);
                for (int at = 0; at < count * dim; at++) {
                    Memory.putFloat(
                            staged.address() + (long) at * Float.BYTES, rows[at / dim * width + first + at % dim]);
                }
                int slots = tables.get(table).settings().optimizer().slotNames().size();
                long[] columns = new long[1 + slots];
                columns[0] = staged.address();
                tables.get(table).assign(batch.table(table).keys, columns);
                first += dim;
            }
        }

        /** Reads the rows. Training inserts the keys that are new, and otherwise they read as zeros. */
        void read(boolean train, float[] rows) {
            group.lookup(batch, train, group.concatenated(batch, staged.address()));
            Memory.copy(staged.address(), rows, count * width);
        }

        /** The first slot of each key in one table, end to end. */
        float[] firstSlot(int table) {
            TableEngine from = tables.get(table);
            String name = from.settings().optimizer().slotNames().get(0);
            from.readSlot(batch.table(table).keys, name, staged.address());
            float[] slot = new float[count * from.settings().layout().width(1)];
            Memory.copy(staged.address(), slot, slot.length);
            return slot;
        }

        /** Takes one step in every table, given what to multiply each one's rate by. */
        void apply(float[] gradients, IntToDoubleFunction rateFactors) {
            Memory.copy(gradients, staged.address(), count * width);
            // The group would refuse these as a caller's mistake.
            if (!(Gradients.largestMagnitude(staged.address(), (long) count * width * Float.BYTES)
                    <= Gradients.LIMIT)) {
                throw diverged();
            }
            try {
                group.applyGradients(batch, group.concatenated(batch, staged.address()), rateFactors);
            } catch (DivergenceException e) {
                throw diverged();
            }
        }

        @Override
        public void close() {
            batch.close();
            staged.close();
        }

        private DivergenceException diverged() {
            return new DivergenceException(
                    "training diverged near step " + (tables.get(0).step() + 1)
                            + ": lower the learning rate, or look for extreme values in the label and the numeric columns");
        }
    }
}
