package io.mxbridge.model.internal.batch;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.mxbridge.internal.shard.Shard;
import io.mxbridge.model.internal.schema.Schema;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * The features of a {@link Batch}, or those of them that belong to one shard.
 *
 * @param size the number of rows
 * @param width that of the schema
 * @param keys of which the first {@code distinct} are in use. A shard that lacks the bias has padding in its place
 */
public record SparseRows(int size, int width, long[] keys, int distinct, Lane[] lanes) implements Serializable {
    private static final int RESERVED = Batch.MISSING + 1;

    /** The number of rows in which each key occurs. */
    public int[] occurrences() {
        int[] occurrences = new int[distinct];
        for (Lane lane : lanes) {
            for (int entry = 0; entry < lane.size; entry++) {
                occurrences[lane.positions[entry]]++;
            }
        }
        occurrences[Batch.BIAS] = size;
        return occurrences;
    }

    /** Gives each shard the entries of its keys, in their order, for all the rows. Missing values go nowhere. */
    public List<SparseRows> split(int shards) {
        int[] owners = new int[distinct];
        int[] places = new int[distinct];
        int[] counts = new int[shards];
        Arrays.fill(counts, RESERVED);
        owners[Batch.MISSING] = shards;
        for (int key = RESERVED; key < distinct; key++) {
            owners[key] = Shard.owner(keys[key], shards);
            places[key] = counts[owners[key]]++;
        }
        long[][] own = new long[shards][];
        Arrays.setAll(own, shard -> new long[counts[shard]]);
        for (long[] each : own) {
            Arrays.fill(each, 0, RESERVED, Schema.MISSING);
        }
        own[Shard.owner(Schema.BIAS, shards)][Batch.BIAS] = Schema.BIAS;
        for (int key = RESERVED; key < distinct; key++) {
            own[owners[key]][places[key]] = keys[key];
        }
        // Lanes of one kind become one, or each of many shards would get as many nearly empty arrays as there are
        // fields.
        List<Lane[]> kinds =
                Arrays.stream(lanes).collect(groupingBy(SparseRows::kind, TreeMap::new, toList())).values().stream()
                        .map(alike -> deal(alike, owners, places, shards))
                        .toList();
        return IntStream.range(0, shards)
                .mapToObj(shard -> new SparseRows(
                        size,
                        width,
                        own[shard],
                        counts[shard],
                        kinds.stream().map(dealt -> dealt[shard]).toArray(Lane[]::new)))
                .toList();
    }

    private static int kind(Lane lane) {
        return lane.values == null ? 0 : lane.unbounded ? 1 : 2;
    }

    /** A lane for each shard, and one more for the missing values. */
    private static Lane[] deal(List<Lane> alike, int[] owners, int[] places, int shards) {
        int[] sizes = new int[shards + 1];
        for (Lane lane : alike) {
            for (int entry = 0; entry < lane.size; entry++) {
                sizes[owners[lane.positions[entry]]]++;
            }
        }
        Lane[] dealt = new Lane[sizes.length];
        Lane first = alike.get(0);
        for (int shard = 0; shard < dealt.length; shard++) {
            dealt[shard] = new Lane(first.field, sizes[shard], first.values != null, first.unbounded);
            dealt[shard].rows = new int[sizes[shard]];
        }
        for (Lane lane : alike) {
            for (int entry = 0; entry < lane.size; entry++) {
                int key = lane.positions[entry];
                Lane to = dealt[owners[key]];
                if (to.values != null) {
                    to.values[to.size] = lane.values[entry];
                }
                to.rows[to.size] = lane.row(entry);
                to.positions[to.size++] = places[key];
            }
        }
        return dealt;
    }
}
