package io.mxbridge.internal.shard;

import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.table.GroupEngine;
import io.mxbridge.internal.table.batch.Feature;
import io.mxbridge.internal.table.batch.JaggedBatch;
import io.mxbridge.internal.table.batch.KeyBatch;
import io.mxbridge.internal.table.batch.TableBatch.Span;
import java.util.Arrays;

/**
 * The owner's side of a sharded lookup: one lookup of all ranks' {@link RowRequest}s, with each segment as a feature.
 *
 * <p>Creating it reserves room and changes nothing, so the ranks can agree that none refuses before any {@link #write}s.
 */
public final class RowReply implements AutoCloseable {
    private final GroupEngine group;
    private final Segments segments;
    private final boolean train;
    private final JaggedBatch batch;

    public RowReply(GroupEngine group, Segments segments, long requests, boolean train) {
        this.group = group;
        this.segments = segments;
        this.train = train;
        long[] starts = segments.starts(requests, table -> RowRequest.BYTES_PER_KEY);
        Feature[] features = new Feature[starts.length];
        Arrays.setAll(features, at -> Feature.plain("", segments.table(at), starts[at], segments.counts()[at]));
        batch = group.batch(features);
        try {
            if (train) {
                countAsSent();
                group.reserve(batch);
            }
        } catch (RuntimeException | Error e) {
            batch.close();
            throw e;
        }
    }

    /** Looks the keys up, and writes a float32 row for each. */
    public void write(long reply) {
        group.lookup(batch, train, group.apart(batch, segments.starts(reply, group::bytes)));
    }

    @Override
    public void close() {
        batch.close();
    }

    private void countAsSent() {
        for (int table = 0; table < group.tableCount(); table++) {
            KeyBatch keys = batch.table(table).keys;
            keys.link();
            for (Span span : batch.table(table).spans) {
                long size = span.feature().size();
                for (long at = 0; at < size; at++) {
                    long occurrences = Memory.getLong(span.feature().keys() + (size + at) * Long.BYTES);
                    keys.addOccurrences(keys.uniqueAt(span.firstPosition() + at), occurrences - 1);
                }
            }
        }
    }
}
