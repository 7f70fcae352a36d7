package io.mxbridge.bridge.model;

import io.mxbridge.internal.memory.Memory;
import io.mxbridge.model.internal.batch.Batch;
import io.mxbridge.model.internal.batch.BatchGatherer;
import io.mxbridge.model.internal.batch.Predictor;
import io.mxbridge.model.internal.schema.EncodedRows;
import java.util.Arrays;
import java.util.function.Function;

/** Scores {@link EncodedRows} that Python holds, with a model that trains or with an export's. */
public record PredictorBridge(Predictor model) {
    /** The note in which Python keeps how a model was trained. */
    static final String TRAINING = "training";

    public boolean containsAny(long[] keys) {
        return Arrays.stream(keys).anyMatch(model::contains);
    }

    public void predict(long cells, long starts, long entries, int count, long out) {
        score(encoded(cells, starts, entries), count, model::predict, out);
    }

    /** See {@link Predictor#explain(Batch)}. */
    public void explain(long cells, long starts, long entries, int count, long out) {
        score(encoded(cells, starts, entries), count, model::explain, out);
    }

    EncodedRows encoded(long cells, long starts, long entries) {
        return new EncodedRows(model.schema().cells(), cells, starts, entries);
    }

    static void write(double[] predictions, int count, long out, long first) {
        for (int at = 0; at < count; at++) {
            Memory.putDouble(out + (first + at) * Double.BYTES, predictions[at]);
        }
    }

    private void score(EncodedRows rows, int count, Function<Batch, double[]> scorer, long out) {
        // Its own, since scoring runs beside learning.
        BatchGatherer gatherer = new BatchGatherer(model.schema(), Long.MAX_VALUE);
        gatherer.forEach(new BatchGatherer.Rows(rows, count, at -> at), model.rowsAtOnce(), (batch, before) -> {
            double[] scores = scorer.apply(batch);
            write(scores, scores.length, out, (long) before * (scores.length / batch.size()));
        });
    }
}
