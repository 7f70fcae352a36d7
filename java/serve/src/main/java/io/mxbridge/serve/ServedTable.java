package io.mxbridge.serve;

import io.mxbridge.internal.Ranges;
import io.mxbridge.serve.internal.RowSink;
import io.mxbridge.serve.internal.TableView;
import io.mxbridge.serve.internal.Version;
import io.mxbridge.table.Combiner;
import io.mxbridge.table.Metric;
import io.mxbridge.table.Precision;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;

/**
 * One table of an {@link Export}, which it follows through every update. Any thread may call any method, and each call
 * reads one version. Rows come back end to end in one array, and a key with no row reads zeros.
 */
public final class ServedTable {
    private static final int LONGEST_ARRAY = Integer.MAX_VALUE - 8;

    private final Export export;
    private final String name;

    ServedTable(Export export, String name) {
        this.export = export;
        this.name = name;
    }

    /** The number of weights in a row. */
    public int dim() {
        return with(TableView::dim);
    }

    /** The number of rows. */
    public long size() {
        return with(TableView::size);
    }

    /** The number of training steps that the rows have had. */
    public long step() {
        return with(TableView::step);
    }

    /** How the rows are stored. */
    public Precision precision() {
        return with(table -> table.codec().precision());
    }

    /** Whether a key has a row. */
    public boolean contains(long key) {
        return with(table -> table.contains(key));
    }

    /** Returns a row for each key. */
    public float[] lookup(long... keys) {
        return with(table -> rows(table, Bags.plain(keys), null));
    }

    /** Returns one combined row for each bag. Padding keys are left out, and an empty bag gives zeros. */
    public float[] lookupPooled(Bags bags, Combiner combiner) {
        return with(table -> rows(table, bags, Objects.requireNonNull(combiner, "combiner")));
    }

    /** Finds the exact {@code k} best of the stored rows for a finite query, but for some keys. */
    public Matches nearest(float[] query, int k, Metric metric, long... exclude) {
        return nearest(new float[][] {query}, k, metric, Bags.of(exclude)).get(0);
    }

    /**
     * The same for many queries, which is several times faster than one at a time.
     *
     * @param exclude a bag of keys to leave out for each query, or null
     */
    public List<Matches> nearest(float[][] queries, int k, Metric metric, Bags exclude) {
        return with(table -> Matches.find(table, queries, k, metric, exclude));
    }

    static float[] rows(TableView table, Bags bags, Combiner combiner) {
        float[] rows = matrix(bags.size(), table.dim());
        bags.read(table, combiner, RowSink.into(rows, 0, table.dim()));
        return rows;
    }

    static float[] matrix(long rows, long width) {
        return new float[(int) Ranges.closed("the number of weights in a result", rows * width, 0, LONGEST_ARRAY)];
    }

    private <T> T with(Function<TableView, T> action) {
        try (Version version = export.acquire()) {
            return action.apply(version.table(name));
        }
    }
}
