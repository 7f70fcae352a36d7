package io.mxbridge.serve.internal.model;

import io.mxbridge.model.internal.batch.Batch;
import io.mxbridge.model.internal.batch.Formula;
import io.mxbridge.model.internal.batch.Predictor;
import io.mxbridge.model.internal.schema.Schema;
import io.mxbridge.model.internal.schema.StoredModel;
import io.mxbridge.serve.internal.TableView;
import io.mxbridge.serve.internal.Version;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.Stream;

/** The model of a {@link Version}. It never changes, and may score only while that version is held. */
public final class ModelView implements Predictor {
    /** In longs, of which an entry takes two. */
    private static final int FEW_ENTRIES = 512;

    private static final AtomicLong SERIALS = new AtomicLong();

    private final long serial = SERIALS.incrementAndGet();
    private final StoredModel stored;
    private final Formula formula;
    private final TableView linear;
    /** Null for a linear model. */
    private final TableView factors;
    /** Making a batch's arrays takes as long as scoring one row in it. */
    private final ThreadLocal<Batch> batchOfOne = ThreadLocal.withInitial(() -> new Batch(schema(), 1));

    private ModelView(StoredModel stored, List<TableView> tables) {
        this.stored = stored;
        formula = new Formula(stored.schema().label(), stored.factors());
        linear = tables.get(0);
        factors = stored.factors() == 0 ? null : tables.get(1);
    }

    /** Reads the header of a version that is about to be served. The result is null if it holds only tables. */
    public static ModelView attach(Version version) {
        if (!StoredModel.isIn(version.metadata())) {
            return null;
        }
        List<TableView> tables = List.copyOf(version.tables().values());
        return new ModelView(
                StoredModel.from(
                        version.metadata(), tables.stream().map(TableView::dim).toList()),
                tables);
    }

    /** The model that was attached to a version. */
    public static ModelView of(Version version) {
        if (version.attachment() instanceof ModelView model) {
            return model;
        }
        throw new IllegalStateException("the export holds only the tables "
                + version.tables().keySet() + ", and no model: look their rows up, or export a model");
    }

    /** No other version of any export in this process has the same. */
    public long serial() {
        return serial;
    }

    public StoredModel stored() {
        return stored;
    }

    /** The number of keys that have weights. */
    public long keys() {
        return linear.size();
    }

    /** What its keys and rows take. */
    public long bytes() {
        return Stream.of(linear, factors)
                .filter(Objects::nonNull)
                .mapToLong(table -> table.size()
                        * (Long.BYTES + table.codec().rowBytes() + table.codec().scalingBytes()))
                .sum();
    }

    @Override
    public Schema schema() {
        return stored.schema();
    }

    @Override
    public Formula formula() {
        return formula;
    }

    @Override
    public float[] peek(long[] keys, int count) {
        float[] rows = new float[formula.floats(count)];
        linear.read(keys, count, rows, 0, formula.width());
        if (factors != null) {
            factors.read(keys, count, rows, 1, formula.width());
        }
        return rows;
    }

    @Override
    public boolean contains(long key) {
        return linear.contains(key);
    }

    /** Scores one row of raw values, in the order of the fields. */
    public double predictOne(Object[] values) {
        long[] row = schema().encode(values, null);
        // A batch keeps its room, and clears it for every row. So one huge bag would slow down all that came after it.
        Batch batch = row.length - schema().cells() > FEW_ENTRIES ? new Batch(schema(), 1) : batchOfOne.get();
        return predict(batch.holding(List.of(row)))[0];
    }

    /** Scores any number of rows, given how to find each one's values. A refusal names its row. */
    public <T> double[] predictAll(List<? extends T> rows, Function<T, Object[]> valuesOf) {
        double[] predictions = new double[rows.size()];
        int size = Math.min(rowsAtOnce(), rows.size());
        Batch batch = new Batch(schema(), size);
        List<long[]> encoded = new ArrayList<>(size);
        int done = 0;
        for (T row : rows) {
            try {
                encoded.add(schema().encode(valuesOf.apply(row), null));
            } catch (IllegalArgumentException refusal) {
                throw new IllegalArgumentException("row " + (done + encoded.size()) + ": " + refusal.getMessage());
            }
            if (encoded.size() == size || done + encoded.size() == predictions.length) {
                System.arraycopy(predict(batch.holding(encoded)), 0, predictions, done, encoded.size());
                done += encoded.size();
                encoded.clear();
            }
        }
        return predictions;
    }
}
