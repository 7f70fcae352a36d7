package io.mxbridge.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ParallelTest {
    private final int usual = Parallel.threads();

    @AfterEach
    void restoreThreads() {
        Parallel.setThreads(usual);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 7})
    void theThreadsTogetherRunEachPieceOnce(int threads) {
        Parallel.setThreads(threads);
        for (long size = 0; size < 80; size++) {
            long count = size;
            Queue<List<Long>> pieces = new ConcurrentLinkedQueue<>();
            Parallel.forEach(count, 3, (from, to) -> pieces.add(List.of(from, to)));
            assertThat(pieces)
                    .containsExactlyInAnyOrderElementsOf(LongStream.iterate(0, from -> from < count, from -> from + 3)
                            .mapToObj(from -> List.of(from, Math.min(count, from + 3)))
                            .toList());
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {0, 50, 99})
    void aFailureInAnyShareReachesTheCaller(long failing) {
        Parallel.setThreads(3);
        assertThatIllegalStateException()
                .isThrownBy(() -> Parallel.forEach(100, 1, (from, to) -> {
                    if (from == failing) {
                        throw new IllegalStateException("piece " + from);
                    }
                }))
                .withMessage("piece " + failing);
    }
}
