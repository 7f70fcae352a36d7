package io.mxbridge.coding.solver.internal;

import io.mxbridge.coding.internal.Matrix;
import io.mxbridge.coding.runner.RoundPolicy;
import io.mxbridge.coding.runner.Workers;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Data in this process, with threads for workers. It is read afresh in each pass, so that no raw copy is kept.
 *
 * @param reader gives a row's features followed by its label
 */
public record LocalRows(int count, IntFunction<double[]> reader) implements Rows {
    @Override
    public <R> Optional<R> reduce(Pass<R> pass, Merge<R> merge) {
        return blocks().map(pass::over).reduce(merge::of);
    }

    @Override
    public Workers<EncodedShard> deal(Pass<Matrix[]> encode, int workers, long checksum, RoundPolicy policy) {
        List<List<Piece>> dealt =
                Stream.<List<Piece>>generate(ArrayList::new).limit(workers).toList();
        blocks().flatMap(block -> Piece.allOf(block, encode).stream())
                .forEach(piece -> dealt.get(piece.worker()).add(piece));
        List<EncodedShard> shards = new ArrayList<>();
        for (List<Piece> pieces : dealt) {
            shards.add(new EncodedShard(pieces, checksum));
            pieces.clear(); // the shard has copied them
        }
        return place(shards, policy);
    }

    @Override
    public <D> Workers<D> place(List<D> data, RoundPolicy policy) {
        return Workers.onThreads(data, policy);
    }

    private Stream<RowBlock> blocks() {
        return RowBlock.cut(
                RowBlock.WHOLE, IntStream.range(0, count).mapToObj(this::read).iterator());
    }

    private double[] read(int row) {
        if (Thread.currentThread().isInterrupted()) {
            throw new CancellationException("interrupted while reading the data");
        }
        return reader.apply(row);
    }
}
