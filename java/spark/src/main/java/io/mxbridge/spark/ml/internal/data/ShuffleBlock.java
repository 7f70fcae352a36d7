package io.mxbridge.spark.ml.internal.data;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.stream.LongStream;

/** Rows on their way to a batch, each after its length and its ticket. The unused end is zeros, which compress away. */
final class ShuffleBlock {
    private static final int HEADER = 2;

    private final byte[] bytes;
    private final LongBuffer longs;

    /** With so many bytes, or as many as its first row needs. */
    ShuffleBlock(int room, long[] first) {
        bytes = new byte[Math.max(room, (HEADER + first.length) * Long.BYTES)];
        longs = view(bytes);
    }

    boolean fits(long[] row) {
        return longs.remaining() >= HEADER + row.length;
    }

    void add(long ticket, long[] row) {
        longs.put(row.length).put(ticket).put(row);
    }

    byte[] bytes() {
        return bytes;
    }

    private static LongBuffer view(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer();
    }

    /** The rows of some blocks by their tickets, which are not negative. Only numbers are sorted, and no row moves. */
    static final class InOrder implements Iterator<long[]> {
        private final List<LongBuffer> blocks = new ArrayList<>();
        private final long[] tickets;
        /** By row: the number of its block, and where it starts there. */
        private final long[] places;

        private final int[] order;
        private int next;

        InOrder(Iterator<byte[]> arrivals) {
            LongStream.Builder drawn = LongStream.builder();
            LongStream.Builder found = LongStream.builder();
            while (arrivals.hasNext()) {
                LongBuffer block = view(arrivals.next());
                for (int at = 0; at < block.limit() && block.get(at) > 0; at += HEADER + (int) block.get(at)) {
                    drawn.add(block.get(at + 1));
                    found.add((long) blocks.size() << Integer.SIZE | at);
                }
                blocks.add(block);
            }
            tickets = drawn.build().toArray();
            places = found.build().toArray();
            order = sorted(tickets);
        }

        @Override
        public boolean hasNext() {
            return next < order.length;
        }

        /** That of the next row. */
        long ticket() {
            return tickets[order[next]];
        }

        @Override
        public long[] next() {
            long place = places[order[next++]];
            LongBuffer block = blocks.get((int) (place >>> Integer.SIZE));
            long[] row = new long[(int) block.get((int) place)];
            block.get((int) place + HEADER, row);
            return row;
        }

        /** Sorts with each index in its ticket's lowest bits, and then mends the few ties that this made. */
        private static int[] sorted(long[] tickets) {
            long low = Long.highestOneBit(tickets.length) * 2 - 1;
            long[] marked = new long[tickets.length];
            Arrays.setAll(marked, row -> tickets[row] & ~low | row);
            Arrays.sort(marked);
            int[] order = new int[tickets.length];
            for (int done = 0; done < order.length; done++) {
                int row = (int) (marked[done] & low);
                int at = done;
                for (; at > 0 && tickets[order[at - 1]] > tickets[row]; at--) {
                    order[at] = order[at - 1];
                }
                order[at] = row;
            }
            return order;
        }
    }
}
