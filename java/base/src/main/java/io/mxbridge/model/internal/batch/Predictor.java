package io.mxbridge.model.internal.batch;

import io.mxbridge.model.internal.exchange.Outputs;
import io.mxbridge.model.internal.schema.Schema;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A model that scores, be its weights in tables that train or in an export. Scoring changes nothing. */
public interface Predictor {
    /** The cells of as many rows as stay in the cache together. */
    int CELLS_AT_ONCE = 1 << 14;

    Schema schema();

    Formula formula();

    /** The rows {@code [w | v]} of the first {@code count} keys, end to end. A key that has none reads as zeros. */
    float[] peek(long[] keys, int count);

    /** Whether a key has weights. */
    boolean contains(long key);

    /** A good size for a batch that is only scored. */
    default int rowsAtOnce() {
        return Math.max(CELLS_AT_ONCE / schema().width(), 1);
    }

    /** What this model's keys give each row. If it is a shard, the others' outputs are still to be added. */
    default Outputs outputs(SparseRows features) {
        return formula().outputs(features, peek(features.keys(), features.distinct()));
    }

    /** The number, or the positive class's probability, for each row of a batch. */
    default double[] predict(Batch batch) {
        double[] predictions = new double[batch.size()];
        formula().predict(outputs(batch.features()), predictions);
        return predictions;
    }

    /** The same for encoded rows. */
    default double[] predict(List<long[]> rows) {
        return predict(Batch.of(schema(), rows));
    }

    /** See {@link Formula#explain}. */
    default double[] explain(Batch batch) {
        return formula().explain(batch, peek(batch.features().keys(), batch.distinct()));
    }

    /** The same for one row of raw values: by the fields' names, with the base by the empty name. */
    default Map<String, Double> explain(Map<String, ?> row) {
        Schema schema = schema();
        double[] shares = explain(Batch.of(schema, List.of(schema.encode(schema.valuesOf(row), null))));
        List<String> names = schema.names();
        Map<String, Double> named = new LinkedHashMap<>();
        for (int at = 0; at < shares.length; at++) {
            named.put(at < names.size() ? names.get(at) : "", shares[at]);
        }
        return named;
    }
}
