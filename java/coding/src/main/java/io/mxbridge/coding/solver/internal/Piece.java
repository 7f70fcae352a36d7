package io.mxbridge.coding.solver.internal;

import io.mxbridge.coding.internal.Matrix;
import java.io.Serializable;
import java.util.List;
import java.util.stream.IntStream;

/** One worker's share of one encoded block, on its way to that worker. */
public final class Piece implements Serializable {
    private static final long serialVersionUID = 1L;

    private final int worker;
    final long block;
    final long checksum;
    final Matrix share;

    private Piece(int worker, long block, long checksum, Matrix share) {
        this.worker = worker;
        this.block = block;
        this.checksum = checksum;
        this.share = share;
    }

    /** Encodes a block into a piece for every worker. Some may be empty. */
    public static List<Piece> allOf(RowBlock block, Rows.Pass<Matrix[]> encode) {
        Matrix[] shares = encode.over(block);
        long checksum = block.checksum();
        return IntStream.range(0, shares.length)
                .mapToObj(worker -> new Piece(worker, block.id(), checksum, shares[worker]))
                .toList();
    }

    public int worker() {
        return worker;
    }
}
