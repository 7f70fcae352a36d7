package io.mxbridge.bridge;

import io.mxbridge.internal.checkpoint.Json;
import io.mxbridge.internal.table.GroupEngine;
import io.mxbridge.internal.table.Snapshot;
import io.mxbridge.internal.table.TableEngine;
import io.mxbridge.internal.table.batch.Feature;
import io.mxbridge.internal.table.batch.JaggedBatch;
import io.mxbridge.internal.table.batch.KeyBatch;
import io.mxbridge.internal.table.search.Queries;
import io.mxbridge.table.Addresses;
import io.mxbridge.table.Combiner;
import io.mxbridge.table.EmbeddingTable;
import io.mxbridge.table.Metric;
import java.util.OptionalLong;

/**
 * A table's batch operations for Python, which has checked each buffer's type and size, and holds it during the call.
 *
 * <p>No public method is overloaded, because JPype would spend longer choosing than a small batch takes.
 */
public final class TableBridge {
    private final TableEngine engine;
    private final GroupEngine alone;

    public TableBridge(EmbeddingTable table) {
        engine = table.engine();
        alone = engine.alone();
    }

    public Addresses addresses(long keys, long count) {
        return new Addresses(alone.batch(Feature.plain("", 0, keys, count)));
    }

    public void lookup(long keys, long count, boolean train, long out) {
        lookup(Feature.plain("", 0, keys, count), train, out);
    }

    public void lookupAt(Addresses addresses, boolean train, long out) {
        addresses.use(batch -> alone.lookup(batch, train, alone.apart(batch, out)));
    }

    public void apply(long keys, long count, long gradients) {
        apply(Feature.plain("", 0, keys, count), gradients);
    }

    public void applyAt(Addresses addresses, long gradients) {
        addresses.use(batch -> alone.applyGradients(batch, alone.apart(batch, gradients)));
    }

    public void lookupPooled(
            long keys,
            long count,
            long offsets,
            int width,
            long bags,
            long weights,
            String how,
            boolean train,
            long out) {
        lookup(new Feature("", 0, keys, count, Combiner.valueOf(how), offsets, width, bags, weights), train, out);
    }

    public void applyPooled(
            long keys, long count, long offsets, int width, long bags, long weights, String how, long gradients) {
        apply(new Feature("", 0, keys, count, Combiner.valueOf(how), offsets, width, bags, weights), gradients);
    }

    public int slotWidth(String name) {
        return engine.settings().slotWidth(name);
    }

    public void slot(long keys, long count, String name, long out) {
        try (KeyBatch batch = engine.batch(keys, count)) {
            engine.readSlot(batch, name, out);
        }
    }

    public void assign(long keys, long count, long[] columns) {
        try (KeyBatch batch = engine.batch(keys, count)) {
            engine.assign(batch, columns);
        }
    }

    public long remove(long keys, long count) {
        try (KeyBatch batch = engine.batch(keys, count)) {
            return engine.remove(batch);
        }
    }

    public long evict(Long idleSteps, Long keep) {
        return engine.evict(
                idleSteps == null ? OptionalLong.empty() : OptionalLong.of(idleSteps),
                keep == null ? OptionalLong.empty() : OptionalLong.of(keep));
    }

    /** Returns the places for each query, and writes them if there are {@code room}: another thread may change that. */
    public long nearest(
            long vectors,
            long count,
            long k,
            String metric,
            long excluded,
            long excludedCount,
            long offsets,
            long bags,
            long room,
            long keys,
            long scores) {
        Queries queries =
                new Queries(vectors, count, Metric.valueOf(metric)).excluding(excluded, excludedCount, offsets, bags);
        return engine.searching(search -> {
            if (search.places(k) == room) {
                search.run(queries, k, keys, scores);
            }
            return search.places(k);
        });
    }

    public String stats() {
        return Json.write(engine.stats());
    }

    /** Returns the number of rows, and writes them if that is within {@code room}: another thread may have added some. */
    public long export(long room, long keys, long[] columns) {
        try (Snapshot snapshot = new Snapshot(engine)) {
            long rows = snapshot.stats().rows();
            if (rows <= room) {
                snapshot.export(keys, columns);
            }
            return rows;
        }
    }

    private void lookup(Feature feature, boolean train, long out) {
        try (JaggedBatch batch = alone.batch(feature)) {
            alone.lookup(batch, train, alone.apart(batch, out));
        }
    }

    private void apply(Feature feature, long gradients) {
        try (JaggedBatch batch = alone.batch(feature)) {
            alone.applyGradients(batch, alone.apart(batch, gradients));
        }
    }
}
