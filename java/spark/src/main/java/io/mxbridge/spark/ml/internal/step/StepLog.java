package io.mxbridge.spark.ml.internal.step;

import io.mxbridge.spark.internal.cluster.Bytes;
import io.mxbridge.spark.internal.cluster.Interrupts;
import io.mxbridge.spark.ml.internal.store.ShardedModel;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;

/**
 * The last checkpoint and the driver's replies since. Each is a broadcast, so a task carries only their names, fetches
 * what its shard lacks, and takes that from other executors where it can. The driver spills them to disk if it must.
 */
final class StepLog implements AutoCloseable {
    private final JavaSparkContext context;
    private View view;

    /**
     * The log at one moment.
     *
     * @param step how many were taken before the checkpoint
     * @param start how many replies were
     */
    record View(Broadcast<byte[]> checkpoint, long step, long start, List<Broadcast<byte[]>> replies)
            implements Serializable {
        long end() {
            return start + replies.size();
        }

        ShardedModel model() {
            return Bytes.read(checkpoint.value(), ShardedModel.class);
        }

        Reply reply(long position) {
            return Bytes.read(replies.get((int) (position - start)).value(), Reply.class);
        }
    }

    StepLog(JavaSparkContext context, ShardedModel start) {
        this.context = context;
        view = new View(context.broadcast(Bytes.of(start)), 0, 0, List.of());
    }

    View view() {
        return view;
    }

    /** Returns the reply's size in bytes. */
    int append(Reply reply) {
        byte[] bytes = Bytes.of(reply);
        List<Broadcast<byte[]>> replies = new ArrayList<>(view.replies);
        replies.add(context.broadcast(bytes));
        view = new View(view.checkpoint, view.step, view.start, replies);
        return bytes.length;
    }

    /** Replaces all that it holds by a checkpoint of its end. */
    void cut(ShardedModel checkpoint, long step) {
        View next = new View(context.broadcast(Bytes.of(checkpoint)), step, view.end(), List.of());
        close();
        view = next;
    }

    @Override
    public void close() {
        destroy(view.checkpoint);
        view.replies.forEach(this::destroy);
    }

    /**
     * Not by the method of the broadcast itself, which would then refuse to be serialized. Spark may yet do that for a
     * job that was cancelled.
     */
    void destroy(Broadcast<?> broadcast) {
        Interrupts.despite(() -> {
            if (!context.sc().isStopped()) {
                context.env().broadcastManager().unbroadcast(broadcast.id(), true, false);
            }
        });
    }
}
