package io.mxbridge.serve;

import io.mxbridge.internal.Internal;
import io.mxbridge.internal.memory.Block;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.table.search.Nearest;
import io.mxbridge.internal.table.search.Queries;
import io.mxbridge.serve.internal.TableView;
import io.mxbridge.table.Metric;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * What {@link ServedTable#nearest} found for one query: {@code min(k, rows)} places, best first, with ties by smaller
 * key. Where exclusions leave too few rows, the spare places have key −1 and score −∞.
 *
 * @param keys one for each place
 * @param scores the same
 */
public record Matches(long[] keys, float[] scores) {
    /** Only tables create these. */
    @Internal
    public Matches {}

    static List<Matches> find(TableView table, float[][] vectors, int k, Metric metric, Bags exclude) {
        Nearest search = new Nearest(table);
        int places = search.places(k);
        long all = (long) vectors.length * places;
        try (Block asked = new Block((long) vectors.length * table.dim() * Float.BYTES);
                Block excluded = new Block();
                Block keys = new Block(all * Long.BYTES);
                Block scores = new Block(all * Float.BYTES)) {
            for (int query = 0; query < vectors.length; query++) {
                if (vectors[query].length != table.dim()) {
                    throw new IllegalArgumentException("queries must have " + table.dim() + " values, but query "
                            + query + " has " + vectors[query].length);
                }
                Memory.copy(vectors[query], asked.address() + (long) query * table.dim() * Float.BYTES, table.dim());
            }
            Queries queries = new Queries(asked.address(), vectors.length, metric);
            search.run(
                    exclude == null ? queries : excluding(queries, exclude, excluded),
                    k,
                    keys.address(),
                    scores.address());
            List<Matches> found = new ArrayList<>();
            for (long query = 0; query < vectors.length; query++) {
                Matches matches = new Matches(new long[places], new float[places]);
                Memory.copy(keys.address() + query * places * Long.BYTES, matches.keys);
                Memory.copy(scores.address() + query * places * Float.BYTES, matches.scores, places);
                found.add(matches);
            }
            return found;
        }
    }

    private static Queries excluding(Queries queries, Bags bags, Block room) {
        if (bags.offsets() == null) {
            throw new IllegalArgumentException("exclude must have a bag for each query: use Bags.of");
        }
        long[] offsets = Arrays.stream(bags.offsets()).asLongStream().toArray();
        int count = bags.keys().length;
        long starts = room.reserveBytes(((long) offsets.length + count) * Long.BYTES);
        long keys = starts + (long) offsets.length * Long.BYTES;
        Memory.copy(offsets, starts, offsets.length);
        Memory.copy(bags.keys(), keys, count);
        return queries.excluding(keys, count, starts, bags.size());
    }
}
