package io.mxbridge.internal.table.search;

import static io.mxbridge.internal.kernel.Screen.TILE_ROWS;

import io.mxbridge.internal.kernel.Screen;
import io.mxbridge.internal.memory.Block;
import io.mxbridge.internal.memory.FloatArray;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.memory.Prefetch;
import io.mxbridge.internal.memory.Scratch;
import java.util.Arrays;
import java.util.List;

/**
 * Passes rows by some queries, and offers each {@link Ranking} the few that could enter it.
 *
 * <p>In any order of summation, a float32 product of a row with a unit vector is within {@code dim·2^-24·|row|} of the
 * true one (Higham's bound). A row is given several times that as slack, and is dropped only if it still falls short of
 * the query's bar. So the kernel's rounding never shows in a result. Bars only rise, so threads share them with no lock:
 * an old one merely lets more rows through.
 */
final class Sieve implements AutoCloseable {
    /** Up to this many queries, a product for each is faster than a tile that is mostly empty. */
    private static final int FEW_QUERIES = 2;
    /** The weights that are taken at a time, so that they stay in the nearest cache. */
    private static final int BLOCK_BYTES = 12 << 10;
    /** A sum of squares in this range has neither overflowed nor lost digits to underflow. */
    private static final float LEAST_SQUARES = 1e-30f;

    private static final float MOST_SQUARES = 1e36f;
    private static final float UNDERFLOW = 1e-36f;

    private final Screen screen = Screen.fastest();
    private final Candidates candidates;
    private final List<Ranking> rankings;
    private final boolean cosine;
    private final int dim;
    private final long bytes;
    private final int width;
    private final float[][] panels;
    private final float[][] bars;
    private final FloatArray directions = new FloatArray();

    Sieve(Candidates candidates, boolean cosine, List<Ranking> rankings) {
        this.candidates = candidates;
        dim = candidates.dim();
        this.cosine = cosine;
        this.rankings = rankings;
        bytes = (long) dim * Float.BYTES;
        boolean tiled = rankings.size() > FEW_QUERIES;
        width = tiled ? screen.tileQueries() : FEW_QUERIES;
        bars = new float[(rankings.size() + width - 1) / width][width];
        panels = new float[tiled ? bars.length : 0][width * dim];
        directions.reserve(tiled ? 0 : (long) FEW_QUERIES * dim);
        for (int query = 0; query < bars.length * width; query++) {
            // No product reaches NaN, which keeps the panel's spare lanes quiet.
            bars[query / width][query % width] = query < rankings.size() ? -Ranking.FAR : Float.NaN;
            for (int i = 0; query < rankings.size() && i < dim; i++) {
                float value = rankings.get(query).direction(i);
                if (tiled) {
                    panels[query / width][i * width + query % width] = value;
                } else {
                    directions.set((long) query * dim + i, value);
                }
            }
        }
    }

    /** Sifts the rows whose numbers are in {@code [from, to)}. */
    void sift(long from, long to) {
        try (Block room = new Block()) {
            RowBlock block = new RowBlock(room);
            for (long row = from; row < to; row++) {
                if (candidates.isInUse(row)) {
                    block.add(row);
                }
            }
            block.flush();
        }
    }

    @Override
    public void close() {
        directions.close();
    }

    /** One thread's rows, on their way through the kernel. */
    private final class RowBlock {
        private final int capacity = TILE_ROWS * (int) Math.max(1, Math.min(16, BLOCK_BYTES / bytes / TILE_ROWS));
        private final long addresses = Scratch.address();
        private final long[] numbers = new long[capacity];
        private final long[] rows = new long[capacity];
        private final float[] slacks = new float[capacity];
        /** What a bar is multiplied by: the row's length for cosines, and otherwise 1. */
        private final float[] units = new float[capacity];

        private final float[] products = new float[TILE_ROWS * width];
        private final float[] spare = new float[candidates.isEncoded() ? dim : 0];
        private final long decoded;
        private int size;

        RowBlock(Block room) {
            decoded = room.reserveBytes(candidates.isEncoded() ? capacity * bytes : 0);
        }

        void add(long number) {
            numbers[size] = number;
            Memory.putLong(
                    addresses + (long) size * Long.BYTES, candidates.weights(number, decoded + size * bytes, spare));
            if (++size == capacity) {
                flush();
            }
        }

        void flush() {
            Prefetch.rows(addresses, size, 0, bytes);
            measure();
            if (size > 0) {
                Arrays.fill(rows, size, capacity, rows[0]); // the last tile may reach past the block
                for (int panel = 0; panel < panels.length; panel++) {
                    siftTiles(panel);
                }
                for (int query = 0; panels.length == 0 && query < rankings.size(); query++) {
                    siftSingly(query);
                }
            }
            size = 0;
        }

        /** Works out slacks and units. Rows that could overflow float32 leave the block, and are scored at once. */
        private void measure() {
            int kept = 0;
            for (int at = 0; at < size; at++) {
                long row = Memory.getLong(addresses + (long) at * Long.BYTES);
                float squares = screen.dot(row, row, bytes);
                if (squares > MOST_SQUARES) {
                    for (int query = 0; query < rankings.size(); query++) {
                        offer(numbers[at], row, query);
                    }
                    continue;
                }
                float length = (float) (squares >= LEAST_SQUARES ? Math.sqrt(squares) : Ranking.length(row, dim));
                numbers[kept] = numbers[at];
                rows[kept] = row;
                slacks[kept] = (dim + 8) * 0x1p-22f * length + UNDERFLOW;
                units[kept++] = cosine && length > 0 ? length : 1;
            }
            size = kept;
        }

        private void siftTiles(int panel) {
            for (int first = 0; first < size; first += TILE_ROWS) {
                screen.tile(rows, first, panels[panel], products);
                for (int at = first; at < Math.min(size, first + TILE_ROWS); at++) {
                    if (screen.anyReaches(products, at - first, slacks[at], units[at], bars[panel])) {
                        offerReaching(at, (at - first) * width, panel);
                    }
                }
            }
        }

        private void offerReaching(int at, int firstProduct, int panel) {
            for (int lane = 0; lane < width; lane++) {
                if (Screen.reaches(products[firstProduct + lane], slacks[at], units[at], bars[panel][lane])) {
                    offer(numbers[at], rows[at], panel * width + lane);
                }
            }
        }

        private void siftSingly(int query) {
            long direction = directions.address() + query * bytes;
            for (int at = 0; at < size; at++) {
                if (Screen.reaches(screen.dot(rows[at], direction, bytes), slacks[at], units[at], bars[0][query])) {
                    offer(numbers[at], rows[at], query);
                }
            }
        }

        private void offer(long number, long row, int query) {
            bars[query / width][query % width] =
                    rankings.get(query).offer(candidates.key(number), row, cosine ? Ranking.length(row, dim) : 1);
        }
    }
}
