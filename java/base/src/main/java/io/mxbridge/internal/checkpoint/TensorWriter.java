package io.mxbridge.internal.checkpoint;

import io.mxbridge.internal.JsonValue;
import io.mxbridge.internal.memory.Memory;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.zip.CRC32C;

/** Streams tensors into a file, a piece at a time. The header goes in last, when the checksums are known. */
public final class TensorWriter {
    private final FileChannel channel;
    private final FileFormat format;
    private final int version;
    private final Map<String, String> metadata;
    private final Map<TensorInfo, Long> offsets = new LinkedHashMap<>();
    private final Map<String, Written> written = new HashMap<>();
    private final long dataStart;

    public TensorWriter(
            FileChannel channel,
            FileFormat format,
            int version,
            Map<String, String> metadata,
            List<TensorInfo> tensors) {
        this.channel = channel;
        this.format = format;
        this.version = version;
        this.metadata = new LinkedHashMap<>(metadata);
        long offset = 0;
        // The widest first, so that every tensor is aligned with no gaps.
        for (TensorInfo tensor : tensors.stream()
                .sorted(Comparator.comparingInt(tensor -> -alignment(tensor)))
                .toList()) {
            if (written.put(tensor.name(), new Written()) != null) {
                throw new IllegalArgumentException(
                        "two tensors would be named '" + tensor.name() + "': rename a table");
            }
            offsets.put(tensor, offset);
            offset += tensor.bytes();
        }
        noteChecksums();
        dataStart = header().remaining();
    }

    /** Writes a tensor's next bytes. Tensors may take turns in any way. */
    public void append(TensorInfo tensor, ByteBuffer bytes) throws IOException {
        Written sofar = written.get(tensor.name());
        long position = dataStart + offsets.get(tensor) + sofar.bytes;
        sofar.bytes += bytes.remaining();
        sofar.checksum.update(bytes.duplicate());
        Channels.writeFully(channel, bytes, position);
    }

    /** Writes the header, once every tensor is whole, and returns its checksum. */
    public String finish() throws IOException {
        return finish(unchanged -> {});
    }

    /** The same, after {@code amend} has seen the metadata with the checksums, and replaced values by others as long. */
    public String finish(Consumer<Map<String, String>> amend) throws IOException {
        for (TensorInfo tensor : offsets.keySet()) {
            long bytes = written.get(tensor.name()).bytes;
            if (bytes != tensor.bytes()) {
                throw new IllegalStateException(
                        "tensor '" + tensor.name() + "' got " + bytes + " bytes in place of " + tensor.bytes());
            }
        }
        noteChecksums();
        amend.accept(metadata);
        ByteBuffer header = header();
        Channels.writeFully(channel, header, 0);
        return Header.checksumIn(header.array());
    }

    private int alignment(TensorInfo tensor) {
        return tensor.bytesPerKey() % Memory.LINE == 0 && format.alignment() == Memory.LINE
                ? Memory.LINE
                : tensor.type().bytes;
    }

    private void noteChecksums() {
        Map<String, String> sums = new TreeMap<>();
        written.forEach((name, sofar) -> sums.put(name, Header.hex(sofar.checksum.getValue())));
        metadata.put(Header.TENSOR_CHECKSUMS, JsonValue.writeAscii(sums));
    }

    private ByteBuffer header() {
        return new Header(format, version, metadata, offsets).encode();
    }

    private static final class Written {
        final CRC32C checksum = new CRC32C();
        long bytes;
    }
}
