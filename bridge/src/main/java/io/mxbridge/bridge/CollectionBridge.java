package io.mxbridge.bridge;

import io.mxbridge.internal.shard.RowReply;
import io.mxbridge.internal.shard.RowRequest;
import io.mxbridge.internal.shard.Segments;
import io.mxbridge.internal.table.GroupEngine;
import io.mxbridge.internal.table.PendingGradient;
import io.mxbridge.internal.table.batch.FeatureRows;
import io.mxbridge.internal.table.batch.JaggedBatch;
import io.mxbridge.internal.table.batch.TableBatch;
import io.mxbridge.internal.table.batch.TableBatch.Span;
import io.mxbridge.internal.table.step.WeightGradients;
import io.mxbridge.table.Addresses;

/**
 * The forward and backward passes of a PyTorch module over a group. Batches and rows cross as for a {@link GroupBridge},
 * and the address 0 stands for the gradient of a feature that the loss did not use.
 */
public final class CollectionBridge {
    private final GroupBridge group;
    private final GroupEngine engine;
    private final PendingGradient[] pending;
    private final int ranks;

    /** Takes the pending gradient of each of the group's tables, in the order of their first features. */
    public CollectionBridge(GroupBridge group, PendingGradient[] pending, int ranks) {
        this.group = group;
        this.engine = group.engine;
        this.pending = pending;
        this.ranks = ranks;
    }

    /** Looks a batch up in this process, and returns it for the backward pass if there is to be one. */
    public Addresses lookup(long features, boolean train, boolean backward, boolean concat, long[] out) {
        Addresses addresses = new Addresses(group.batch(features));
        boolean kept = false;
        try {
            group.lookupAt(addresses, train, concat, out);
            kept = backward;
            return kept ? addresses : null;
        } finally {
            if (!kept) {
                addresses.close();
            }
        }
    }

    /** Starts a sharded lookup. The caller keeps the addresses open until it is over. */
    public RowRequest request(Addresses addresses) {
        RowRequest[] request = {null};
        addresses.use(batch -> request[0] = new RowRequest(engine, batch, ranks));
        return request[0];
    }

    public RowReply reply(long counts, long requests, boolean train) {
        return new RowReply(engine, Segments.read(counts, ranks, pending.length), requests, train);
    }

    public void read(Addresses addresses, RowRequest request, long reply, boolean concat, long[] out, long[] keyRows) {
        addresses.use(batch -> request.read(reply, group.rows(batch, concat, out), keyRows));
    }

    /** Adds a batch's gradients to those pending, divided by the number of ranks, so that their sum is a mean. */
    public void collect(Addresses addresses, boolean concat, long[] gradients) {
        addresses.use(batch -> {
            FeatureRows[] rows = rows(batch, concat, gradients);
            synchronized (batch) {
                engine.eachTable(batch, table -> pending[table].add(batch.table(table), rows, 1f / ranks));
            }
        });
    }

    /** Writes the gradient of one feature's weights, given the row that each of its keys read. */
    public void weightGradients(
            Addresses addresses, boolean concat, long[] gradients, int feature, long keyRows, long weights, long out) {
        addresses.use(batch -> {
            int place = batch.feature(feature).table();
            TableBatch table = batch.table(place);
            Span span = table.spans.stream()
                    .filter(each -> each.number() == feature)
                    .findAny()
                    .orElseThrow();
            new WeightGradients(table, span, pending[place].settings(), keyRows, weights)
                    .write(rows(batch, concat, gradients)[feature], out);
        });
    }

    private FeatureRows[] rows(JaggedBatch batch, boolean concat, long[] gradients) {
        FeatureRows[] rows = group.rows(batch, concat, gradients);
        for (int at = 0; at < rows.length; at++) {
            if (gradients[concat ? 0 : at] == 0) {
                rows[at] = PendingGradient.UNUSED;
            }
        }
        return rows;
    }
}
