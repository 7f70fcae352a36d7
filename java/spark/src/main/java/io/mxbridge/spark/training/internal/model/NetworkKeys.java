package io.mxbridge.spark.training.internal.model;

import io.mxbridge.dl4j.internal.embedding.SplitLayer;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * The keys of a network's step. An id takes all 64 bits, so a key is three numbers: the place of a hash layer, an id, and
 * how often the layer reads it. They ascend by the first two.
 *
 * <p>The gradient starts with the dense parameters, cut into rows. Then it has a row for each key, of which a narrower
 * table uses the start. Layers that share a table each have their own keys, and the driver sums them as one process does.
 *
 * @param width the values in a row
 */
record NetworkKeys(int parameters, int width, int layers) implements KeySpace, Serializable {
    private static final int NUMBERS = 3;

    /** With no hash layer, the parameters are one row. */
    static NetworkKeys of(long parameters, List<SplitLayer> layers) {
        int count = Math.toIntExact(parameters);
        return new NetworkKeys(
                count, layers.stream().mapToInt(SplitLayer::dim).max().orElse(count), layers.size());
    }

    /** The keys of each layer's ids, which may repeat. */
    long[] of(IntFunction<long[]> idsOfLayer) {
        LongStream.Builder keys = LongStream.builder();
        for (int layer = 0; layer < layers; layer++) {
            long[] ids = idsOfLayer.apply(layer).clone();
            Arrays.sort(ids);
            for (int from = 0, to = 1; from < ids.length; to++) {
                if (to == ids.length || ids[to] != ids[from]) {
                    keys.add(layer).add(ids[from]).add(to - from);
                    from = to;
                }
            }
        }
        return keys.build().toArray();
    }

    /** One layer's distinct ids, in ascending order. */
    long[] ids(long[] keys, int layer) {
        return places(keys, layer).mapToLong(at -> keys[at + 1]).toArray();
    }

    /** Each of its ids as often as the layer reads it. */
    long[] occurrences(long[] keys, int layer) {
        LongStream.Builder ids = LongStream.builder();
        places(keys, layer).forEach(at -> {
            for (long left = keys[at + 2]; left > 0; left--) {
                ids.add(keys[at + 1]);
            }
        });
        return ids.build().toArray();
    }

    int denseRows() {
        return (parameters - 1) / width + 1;
    }

    @Override
    public long[] union(long[] listed) {
        return of(layer -> occurrences(listed, layer));
    }

    @Override
    public int size(long[] keys) {
        return keys.length / NUMBERS;
    }

    @Override
    public int rows(long[] keys) {
        return denseRows() + size(keys);
    }

    @Override
    public int[] positions(long[] keys, long[] some) {
        IntStream.Builder positions = IntStream.builder();
        IntStream.range(0, denseRows()).forEach(positions);
        for (int wanted = 0, at = 0; wanted < size(some) * NUMBERS; at += NUMBERS) {
            if (keys[at] == some[wanted] && keys[at + 1] == some[wanted + 1]) {
                positions.add(denseRows() + at / NUMBERS);
                wanted += NUMBERS;
            }
        }
        return positions.build().toArray();
    }

    private IntStream places(long[] keys, int layer) {
        return IntStream.range(0, size(keys)).map(key -> key * NUMBERS).filter(at -> keys[at] == layer);
    }
}
