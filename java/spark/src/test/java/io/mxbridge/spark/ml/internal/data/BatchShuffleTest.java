package io.mxbridge.spark.ml.internal.data;

import static org.assertj.core.api.Assertions.assertThat;

import io.mxbridge.spark.LocalCluster;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class BatchShuffleTest {
    /** Sorted, and with many twins. */
    private static final List<long[]> ROWS = LongStream.range(0, 6000)
            .mapToObj(at -> at < 3000 ? new long[] {0} : new long[] {1, at})
            .toList();

    private static List<long[]> lastCells(List<long[]> rows, int perGroup) {
        return new BatchShuffle(5, perGroup, 0)
                .deal(LocalCluster.context().parallelize(rows, 1))
                .map(drawn -> drawn.rows().stream()
                        .mapToLong(row -> row[row.length - 1])
                        .toArray())
                .collect();
    }

    @Test
    void everyRowIsDealtOnceAndSortedRowsAreMixed() {
        List<long[]> batches = lastCells(ROWS, 2);
        assertThat(batches.stream().flatMapToLong(LongStream::of).sorted().toArray())
                .containsExactly(
                        ROWS.stream().mapToLong(row -> row[row.length - 1]).toArray());
        assertThat(batches).hasSize(5).allSatisfy(batch -> {
            assertThat(batch.length).isBetween(1080, 1320); // four deviations
            assertThat(LongStream.of(batch).filter(cell -> cell == 0).count()).isBetween(510L, 690L);
        });
    }

    @Test
    void theOrderOfAPartitionsRowsChangesNothing() {
        List<long[]> shuffled = new ArrayList<>(ROWS);
        Collections.shuffle(shuffled, new Random(0));
        assertThat(lastCells(shuffled, 5)).containsExactlyElementsOf(lastCells(ROWS, 2));
    }
}
