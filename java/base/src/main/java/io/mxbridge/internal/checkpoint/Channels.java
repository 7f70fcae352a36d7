package io.mxbridge.internal.checkpoint;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** Whole reads and writes at a position, since a channel may stop short. Each is a point at which to cancel. */
public final class Channels {
    private Channels() {}

    public static void readFully(FileChannel channel, ByteBuffer into, long position) throws IOException {
        for (long origin = position - into.position(); into.hasRemaining(); ) {
            Cancellation.check();
            if (channel.read(into, origin + into.position()) < 0) {
                throw new EOFException("the file shrank while it was read");
            }
        }
    }

    public static void writeFully(FileChannel channel, ByteBuffer from, long position) throws IOException {
        for (long origin = position - from.position(); from.hasRemaining(); ) {
            Cancellation.check();
            channel.write(from, origin + from.position());
        }
    }
}
