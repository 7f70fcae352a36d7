package io.mxbridge.bridge;

import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.table.GroupEngine;
import io.mxbridge.internal.table.batch.Feature;
import io.mxbridge.internal.table.batch.FeatureRows;
import io.mxbridge.internal.table.batch.JaggedBatch;
import io.mxbridge.table.Addresses;
import io.mxbridge.table.Combiner;
import io.mxbridge.table.EmbeddingTable;
import io.mxbridge.table.TableGroup;
import java.util.Map;

/**
 * A group's operations for Python, which has checked each buffer's type and size, and holds it during the call.
 *
 * <p>A batch crosses as an int64 matrix with a row for each feature: the address and the number of its keys, the address
 * and the width of its offsets, the number of its rows, and the address of its weights. Rows cross as one matrix if
 * {@code concat} is set, and otherwise as an array for each feature.
 */
public final class GroupBridge {
    private static final int FIELDS = 6;

    final GroupEngine engine;
    final TableGroup group;

    private final int featureCount;

    public GroupBridge(Map<String, EmbeddingTable> features, Map<String, String> combiners) {
        TableGroup.Builder builder = TableGroup.builder();
        features.forEach((name, table) -> {
            if (combiners.containsKey(name)) {
                builder.feature(name, table, Combiner.valueOf(combiners.get(name)));
            } else {
                builder.feature(name, table);
            }
        });
        group = builder.build();
        engine = group.engine();
        featureCount = features.size();
    }

    public Addresses addresses(long features) {
        return new Addresses(batch(features));
    }

    public void lookup(long features, boolean train, boolean concat, long[] out) {
        try (JaggedBatch batch = batch(features)) {
            engine.lookup(batch, train, rows(batch, concat, out));
        }
    }

    public void lookupAt(Addresses addresses, boolean train, boolean concat, long[] out) {
        addresses.use(batch -> engine.lookup(batch, train, rows(batch, concat, out)));
    }

    public void apply(long features, boolean concat, long[] gradients) {
        try (JaggedBatch batch = batch(features)) {
            engine.applyGradients(batch, rows(batch, concat, gradients));
        }
    }

    public void applyAt(Addresses addresses, boolean concat, long[] gradients) {
        addresses.use(batch -> engine.applyGradients(batch, rows(batch, concat, gradients)));
    }

    JaggedBatch batch(long matrix) {
        long[] fields = new long[featureCount * FIELDS];
        Memory.copy(matrix, fields);
        Feature[] features = new Feature[featureCount];
        for (int number = 0, at = 0; number < featureCount; number++, at += FIELDS) {
            features[number] = group.feature(
                    number,
                    fields[at],
                    fields[at + 1],
                    fields[at + 2],
                    (int) fields[at + 3],
                    fields[at + 4],
                    fields[at + 5]);
        }
        return engine.batch(features);
    }

    FeatureRows[] rows(JaggedBatch batch, boolean concat, long[] addresses) {
        return concat ? engine.concatenated(batch, addresses[0]) : engine.apart(batch, addresses);
    }
}
