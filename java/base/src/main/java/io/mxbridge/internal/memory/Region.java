package io.mxbridge.internal.memory;

import java.io.IOException;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.List;

/**
 * A mapped file of any length, or memory that is addressed like one.
 *
 * <p>Java 17 maps at most 2 GiB at once, so a file is a row of windows. Each reaches {@link #REACH} bytes into the next,
 * so that no value or row is ever cut in two.
 */
public final class Region implements AutoCloseable {
    /** This many bytes lie together from any {@link #address}. */
    public static final int REACH = 1 << 20;

    private static final int SHIFT = 30;
    private static final long WINDOW = 1L << SHIFT;

    private final long[] windows;
    private final List<MappedByteBuffer> mappings = new ArrayList<>();
    private final Block block = new Block();
    /** The address of the first byte if all lie together, which spares a lookup its reads of the windows; or else 0. */
    private long start;

    private Region(long bytes) {
        windows = new long[(int) (bytes >>> SHIFT) + 1];
    }

    /** Maps a file for reading. Nobody may shorten it until the result is closed. */
    public static Region map(FileChannel channel) throws IOException {
        long bytes = channel.size();
        Region region = new Region(bytes);
        try {
            for (long first = 0; first < bytes; first += WINDOW) {
                MappedByteBuffer mapping =
                        channel.map(FileChannel.MapMode.READ_ONLY, first, Math.min(WINDOW + REACH, bytes - first));
                region.mappings.add(mapping);
                region.windows[(int) (first >>> SHIFT)] = Memory.address(mapping);
            }
            region.start = bytes <= WINDOW ? region.windows[0] : 0;
            return region;
        } catch (IOException | RuntimeException | Error e) {
            region.close();
            throw e;
        }
    }

    /** Allocates zeros. */
    public static Region zeros(long bytes) {
        Region region = new Region(0);
        region.start = region.block.reserveBytes(bytes);
        Memory.fill(region.start, bytes, 0);
        return region;
    }

    public long address(long position) {
        return start != 0 ? start + position : windows[(int) (position >>> SHIFT)] + (position & WINDOW - 1);
    }

    /** Returns the memory at once. Left to the collector, old files would stay mapped for as long as the heap is idle. */
    @Override
    public void close() {
        mappings.forEach(Memory.UNSAFE::invokeCleaner);
        mappings.clear();
        block.close();
    }
}
