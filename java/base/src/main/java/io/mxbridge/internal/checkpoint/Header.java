package io.mxbridge.internal.checkpoint;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.mxbridge.internal.JsonValue;
import io.mxbridge.table.InvalidFileException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.CRC32C;

/**
 * A safetensors header with our format's name, its version, and a checksum of the header's own bytes.
 *
 * @param offsets where each tensor starts, counted from the end of the header
 */
record Header(FileFormat format, int version, Map<String, String> metadata, Map<TensorInfo, Long> offsets) {
    static final String CHECKSUM = "header_crc32c";
    static final String TENSOR_CHECKSUMS = "crc32c";

    private static final int LARGEST_BYTES = 16 << 20;
    private static final String METADATA = "__metadata__";
    private static final String BEFORE_CHECKSUM = "\"" + CHECKSUM + "\":\"";
    private static final String BLANK_CHECKSUM = hex(0);

    /** A header as read, whose tensors are still to be compared with those that its metadata calls for. */
    record Stored(
            FileFormat format,
            Map<String, String> metadata,
            Map<String, String> checksums,
            JsonValue tensors,
            long dataStart) {}

    static String hex(long checksum) {
        return HexFormat.of().toHexDigits((int) checksum);
    }

    /** The bytes that start the file. Their number does not depend on the values of checksums. */
    ByteBuffer encode() {
        Map<String, Object> strings = JsonValue.object(
                "format", format.id, "format_version", Integer.toString(version), CHECKSUM, BLANK_CHECKSUM);
        strings.putAll(metadata);
        Map<String, Object> root = JsonValue.object(METADATA, strings);
        offsets.forEach((tensor, offset) -> {
            List<Long> bounds = List.of(offset, offset + tensor.bytes());
            root.put(
                    tensor.name(),
                    JsonValue.object("dtype", tensor.type().name(), "shape", tensor.shape(), "data_offsets", bounds));
        });
        String json = JsonValue.writeAscii(root);
        json += " ".repeat(-(Long.BYTES + json.length()) & format.alignment() - 1);
        if (json.length() > LARGEST_BYTES) {
            throw new IllegalArgumentException(
                    format.noun + "'s names and metadata may take 16 MiB, got " + json.length() + " bytes");
        }
        int at = json.indexOf(BEFORE_CHECKSUM) + BEFORE_CHECKSUM.length();
        return ByteBuffer.allocate(Long.BYTES + json.length())
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(json.length())
                .put(withChecksum(json, at, checksum(json)).getBytes(ISO_8859_1))
                .flip();
    }

    static Stored read(Path file, FileChannel channel, List<FileFormat> wanted) throws IOException {
        byte[] bytes = readJson(file, channel, wanted.get(0).noun.replaceFirst("an? ", ""));
        JsonValue root;
        try {
            root = JsonValue.parse(new String(bytes, UTF_8));
        } catch (IllegalArgumentException e) {
            throw new InvalidFileException(file, "is damaged: its header is not JSON");
        }
        Map<String, String> metadata = root.path(METADATA).texts();
        FileFormat format = Stream.of(FileFormat.values())
                .filter(known -> known.id.equals(metadata.get("format")))
                .findAny()
                .orElseThrow(() -> new InvalidFileException(file, "is a safetensors file, but not one of mxbridge's"));
        String version = metadata.getOrDefault("format_version", "");
        if (version.matches("\\d{1,9}") && Integer.parseInt(version) > format.newestVersion) {
            throw new InvalidFileException(
                    file,
                    "has format version " + version + ", newer than this release's " + format.newestVersion
                            + ": upgrade mxbridge");
        }
        String json = new String(bytes, ISO_8859_1);
        String claimed = metadata.getOrDefault(CHECKSUM, "");
        int found = json.indexOf(BEFORE_CHECKSUM + claimed);
        if (found < 0
                || claimed.length() != BLANK_CHECKSUM.length()
                || !claimed.equals(checksum(withChecksum(json, found + BEFORE_CHECKSUM.length(), BLANK_CHECKSUM)))) {
            throw new InvalidFileException(file, "is damaged: its header does not match its checksum");
        }
        if (!wanted.contains(format)) {
            throw new InvalidFileException(file, "is " + format.noun + ", not " + wanted.get(0).noun);
        }
        try {
            Map<String, String> checksums =
                    JsonValue.parse(metadata.get(TENSOR_CHECKSUMS)).texts();
            return new Stored(format, metadata, checksums, root, Long.BYTES + bytes.length);
        } catch (IllegalArgumentException e) {
            throw unloadable(file, e);
        }
    }

    /** The checksum that {@link #encode} put in. */
    static String checksumIn(byte[] encoded) {
        String json = new String(encoded, ISO_8859_1);
        int at = json.indexOf(BEFORE_CHECKSUM) + BEFORE_CHECKSUM.length();
        return json.substring(at, at + BLANK_CHECKSUM.length());
    }

    static InvalidFileException unloadable(Path file, RuntimeException cause) {
        return new InvalidFileException(file, "cannot be loaded: " + cause.getMessage());
    }

    private static byte[] readJson(Path file, FileChannel channel, String noun) throws IOException {
        ByteBuffer start = ByteBuffer.allocate(Long.BYTES + 1).order(ByteOrder.LITTLE_ENDIAN);
        if (channel.size() < start.capacity()) {
            throw new InvalidFileException(
                    file, "is truncated, or is no " + noun + ": it has " + channel.size() + " bytes");
        }
        Channels.readFully(channel, start, 0);
        long length = start.getLong(0);
        if (start.get(Long.BYTES) != '{' || length < 2 || length > LARGEST_BYTES) {
            throw new InvalidFileException(
                    file, "is not an mxbridge " + noun + ": it does not start as a safetensors file");
        }
        if (Long.BYTES + length > channel.size()) {
            throw new InvalidFileException(file, "is truncated: it ends within its header");
        }
        ByteBuffer json = ByteBuffer.allocate((int) length);
        Channels.readFully(channel, json, Long.BYTES);
        return json.array();
    }

    private static String withChecksum(String json, int at, String checksum) {
        return json.substring(0, at) + checksum + json.substring(at + checksum.length());
    }

    private static String checksum(String json) {
        CRC32C crc = new CRC32C();
        crc.update(json.getBytes(ISO_8859_1));
        return hex(crc.getValue());
    }
}
