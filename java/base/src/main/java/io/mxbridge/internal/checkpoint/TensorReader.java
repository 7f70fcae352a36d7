package io.mxbridge.internal.checkpoint;

import io.mxbridge.internal.JsonValue;
import io.mxbridge.internal.Ranges;
import io.mxbridge.internal.memory.Block;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.table.InvalidFileException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32C;

/**
 * An open file of checksummed tensors. Opening checks the header. The caller works out from the metadata which tensors to
 * {@link #expect}, and may then read them.
 */
public final class TensorReader implements AutoCloseable {
    private static final int BUFFER_BYTES = 1 << 20;

    private final Path file;
    private final FileChannel channel;
    private final Header.Stored header;
    private final Map<TensorInfo, Long> positions = new LinkedHashMap<>();

    /** Opens a file of one of these formats. A refusal names the first as what was wanted. */
    public TensorReader(Path file, FileFormat... formats) throws IOException {
        this.file = file;
        channel = open(file, formats[0]);
        try {
            header = Header.read(file, channel, List.of(formats));
        } catch (IOException | RuntimeException e) {
            channel.close();
            throw e;
        }
    }

    public Path file() {
        return file;
    }

    public FileChannel channel() {
        return channel;
    }

    public FileFormat format() {
        return header.format();
    }

    public Map<String, String> metadata() {
        return Collections.unmodifiableMap(header.metadata());
    }

    /** It covers the tensors' checksums, and so stands for the whole file. */
    public String headerChecksum() {
        return header.metadata().get(Header.CHECKSUM);
    }

    /** Requires these tensors, filling the rest of the file with no gap or overlap. */
    public void expect(List<TensorInfo> wanted) throws IOException {
        List<TensorInfo> tensors = new ArrayList<>(wanted);
        tensors.sort(Comparator.comparingLong((TensorInfo tensor) -> offset(tensor, 0))
                .thenComparingLong(tensor -> offset(tensor, 1)));
        long offset = 0;
        for (TensorInfo tensor : tensors) {
            JsonValue stored = header.tensors().path(tensor.name());
            if (!stored.path("dtype").asText().equals(tensor.type().name())
                    || !stored.path("shape").toString().equals(JsonValue.write(tensor.shape()))
                    || offset(tensor, 0) != offset
                    || offset(tensor, 1) != Math.addExact(offset, tensor.bytes())) {
                throw damaged("tensor '" + tensor.name() + "' is missing, or is not as the metadata says");
            }
            positions.put(tensor, header.dataStart() + offset);
            offset += tensor.bytes();
        }
        long expected = Math.addExact(header.dataStart(), offset);
        if (channel.size() != expected) {
            String cause = channel.size() < expected ? "is truncated" : "is damaged";
            throw new InvalidFileException(
                    file, cause + ": it has " + channel.size() + " bytes in place of " + expected);
        }
    }

    /** As {@link #expect}, for a reader that needs only some tensors, and takes the header's word for the rest. */
    public void expectAmongOthers(List<TensorInfo> needed) throws IOException {
        Map<String, TensorInfo> all = new LinkedHashMap<>();
        header.tensors().fields().forEach((name, stored) -> {
            if (stored.has("dtype")) {
                List<Long> shape = stored.path("shape").items().stream()
                        .map(JsonValue::asLong)
                        .toList();
                Ranges.closed("a tensor's axes", shape.size(), 1, 2);
                all.put(
                        name,
                        new TensorInfo(
                                name,
                                TensorInfo.Type.valueOf(stored.path("dtype").asText()),
                                shape));
            }
        });
        needed.forEach(tensor -> all.put(tensor.name(), tensor));
        expect(List.copyOf(all.values()));
    }

    /** Where an expected tensor starts in the file. */
    public long position(TensorInfo tensor) {
        return positions.get(tensor);
    }

    /** Fills a buffer from an expected tensor, starting so many bytes in, and flips it. */
    public ByteBuffer read(TensorInfo tensor, long offset, ByteBuffer into) throws IOException {
        Channels.readFully(channel, into, position(tensor) + offset);
        return into.flip();
    }

    /** Reads every expected tensor, and compares it with its checksum. */
    public void verify() throws IOException {
        try (Block buffer = new Block(BUFFER_BYTES)) {
            for (TensorInfo tensor : positions.keySet()) {
                CRC32C checksum = new CRC32C();
                for (long at = 0; at < tensor.bytes(); at += BUFFER_BYTES) {
                    int bytes = (int) Math.min(BUFFER_BYTES, tensor.bytes() - at);
                    checksum.update(read(tensor, at, Memory.view(buffer.address(), bytes)));
                }
                if (!Header.hex(checksum.getValue()).equals(header.checksums().get(tensor.name()))) {
                    throw damaged("tensor '" + tensor.name() + "' does not match its checksum");
                }
            }
        }
    }

    public InvalidFileException damaged(String cause) {
        return new InvalidFileException(file, "is damaged: " + cause);
    }

    /** The refusal of a file whose metadata matches its checksum, and yet makes no sense. */
    public InvalidFileException unloadable(RuntimeException cause) {
        return Header.unloadable(file, cause);
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }

    private static FileChannel open(Path file, FileFormat format) throws IOException {
        if (Links.isFolderOrDevice(file)) {
            throw new InvalidFileException(file, "is a folder or a device, not " + format.noun);
        }
        try {
            return FileChannel.open(file);
        } catch (NoSuchFileException e) {
            throw new NoSuchFileException(file.toString(), null, "no such file");
        } catch (AccessDeniedException e) {
            throw new AccessDeniedException(file.toString(), null, "permission denied");
        }
    }

    private long offset(TensorInfo tensor, int end) {
        Object offset = header.tensors()
                .path(tensor.name())
                .path("data_offsets")
                .path(end)
                .plain();
        return offset instanceof Integer || offset instanceof Long ? ((Number) offset).longValue() : -1;
    }
}
