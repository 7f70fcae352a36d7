package io.mxbridge.spark.ml.internal.step;

import io.mxbridge.internal.shard.Shard;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.spark.SparkEnv;
import org.apache.spark.storage.BroadcastBlockId;

/**
 * The shards that this process holds between tasks. They lie off the heap, so Spark cannot free them, and no task can be
 * sure to reach every executor. So each is closed once Spark has deleted its fit's lease here, however the fit ended.
 */
public final class ShardCopies {
    private static final long WATCH_MILLIS = 500;
    private static final Map<Place, ShardCopy> HELD = new ConcurrentHashMap<>();

    private ShardCopies() {}

    private record Place(SparkEnv spark, long lease, int worker) {}

    /** How many there are. */
    public static int count() {
        return HELD.size();
    }

    static ShardCopy of(Advance.Layout layout, int worker) {
        return HELD.computeIfAbsent(new Place(SparkEnv.get(), take(layout), worker), place -> {
            watch(place);
            return new ShardCopy(new Shard(worker / layout.replicas(), layout.shards()), layout.batches());
        });
    }

    /** Reading a broadcast stores it here. */
    private static long take(Advance.Layout layout) {
        layout.lease().value();
        return layout.lease().id();
    }

    private static void watch(Place place) {
        CompletableFuture.delayedExecutor(WATCH_MILLIS, TimeUnit.MILLISECONDS).execute(() -> {
            boolean leased = place.spark
                    .blockManager()
                    .getStatus(new BroadcastBlockId(place.lease, ""))
                    .isDefined();
            if (leased || !HELD.get(place).retire()) {
                watch(place);
            } else {
                HELD.remove(place);
            }
        });
    }
}
