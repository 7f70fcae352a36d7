package io.mxbridge.serve.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import io.mxbridge.internal.checkpoint.Cancellation;
import io.mxbridge.internal.checkpoint.Channels;
import io.mxbridge.internal.checkpoint.Draft;
import io.mxbridge.internal.checkpoint.FileFormat;
import io.mxbridge.internal.checkpoint.TensorReader;
import io.mxbridge.internal.export.ExportHeader;
import io.mxbridge.internal.export.ExportedTable;
import io.mxbridge.internal.export.RowIndex;
import io.mxbridge.internal.memory.Block;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.memory.Region;
import io.mxbridge.table.InvalidFileException;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A verified copy of an export, mapped.
 *
 * <p>The user's own file is never mapped: {@code cp} truncates its target, and a read of a mapping past its file's end
 * is a bus error. The copy is named after the header, which has the tensors' checksums. So all processes that open one
 * export map the same copy, and share its pages. A copy is never rewritten, only deleted, which no mapping notices.
 */
final class MappedCopy {
    private static final long COPIED_AT_ONCE = 2 << 20;
    private static final int ATTEMPTS = 5;
    private static final String CHANGED = "changed while it was read: try again";
    /** A process has one lock on a file however often it opens it, so each copy is opened once, and counts its users. */
    private static final Map<Path, MappedCopy> OPEN = new ConcurrentHashMap<>();

    static {
        try {
            Runtime.getRuntime()
                    .addShutdownHook(new Thread(() -> OPEN.values().forEach(MappedCopy::unlock), "mxbridge-cache"));
        } catch (IllegalStateException e) {
            // The JVM is already stopping, and the next process will sweep up.
        }
    }

    final ExportHeader header;
    final String digest;

    private final TensorReader reader;
    private final Region region;
    private int users;

    private MappedCopy(TensorReader reader, String digest) throws IOException {
        this.reader = reader;
        this.digest = digest;
        header = ExportHeader.read(reader);
        if (!digest(reader).equals(digest)) {
            throw new InvalidFileException(reader.file(), CHANGED);
        }
        reader.verify();
        region = Region.map(reader.channel());
        if (!header.tables().values().stream()
                .allMatch(table -> rows(table).index().isSound())) {
            region.close();
            throw reader.damaged("its index does not fit its rows");
        }
    }

    /** What tells one export from another. */
    static String digest(TensorReader export) {
        try {
            byte[] hash = MessageDigest.getInstance("SHA-256")
                    .digest(export.metadata().toString().getBytes(UTF_8));
            return HexFormat.of().formatHex(hash, 0, 16);
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("every JDK has SHA-256", e);
        }
    }

    /** Maps the copy of an export whose header has been read. The caller is its user until {@link #release}. */
    static MappedCopy of(TensorReader export) throws IOException {
        export.verify(); // a damaged file is refused even if a sound copy is at hand
        Path folder = CacheFolder.path();
        String digest = digest(export);
        Path path = folder.resolve(digest + CacheFolder.SUFFIX);
        synchronized (OPEN) {
            try {
                if (!OPEN.containsKey(path)) {
                    CacheFolder.prepare(folder);
                    OPEN.put(path, findOrMake(export, path, digest));
                }
                return OPEN.get(path).retain();
            } catch (InvalidFileException e) {
                throw e.naming(export.file().toString());
            } catch (EOFException e) {
                throw new InvalidFileException(export.file(), CHANGED);
            } catch (IOException e) {
                Cancellation.check();
                throw new IOException(
                        export.file() + " could not be copied to " + folder + " (" + e
                                + "): set MXBRIDGE_CACHE to a local folder with room for it",
                        e);
            } finally {
                CacheFolder.sweep(folder, OPEN.keySet());
            }
        }
    }

    RowSet rows(ExportedTable table) {
        long keys = reader.position(table.keys());
        return new RowSet(
                region,
                table.codec(),
                new RowIndex(region, reader.position(table.index()), (int) table.rows()),
                (int) table.rows(),
                (int) table.rows(),
                keys,
                reader.position(table.weights()),
                table.isScaled() ? reader.position(table.scalings()) : keys);
    }

    MappedCopy retain() {
        synchronized (OPEN) {
            users++;
            return this;
        }
    }

    void release() {
        synchronized (OPEN) {
            if (--users == 0) {
                OPEN.remove(reader.file());
                region.close();
                unlock();
            }
        }
    }

    /** Processes take turns, so that one makes the copy and the others find it. */
    @SuppressWarnings("try")
    private static MappedCopy findOrMake(TensorReader export, Path path, String digest) throws IOException {
        try (Draft turn = Draft.turn(path)) {
            try {
                return open(path, digest);
            } catch (NoSuchFileException | InvalidFileException e) {
                Files.deleteIfExists(path); // a process may have been killed while it copied
            }
            for (int attempt = 1; ; attempt++) {
                copy(export.channel(), path);
                try {
                    return open(path, digest);
                } catch (NoSuchFileException e) { // another process swept the folder just before this one had its lock
                    if (attempt == ATTEMPTS) {
                        throw e;
                    }
                }
            }
        }
    }

    /** Whole aligned writes let Linux cache the copy in huge pages, which {@code transferTo} does not. */
    private static void copy(FileChannel from, Path path) throws IOException {
        try (FileChannel to = FileChannel.open(path, CREATE_NEW, WRITE);
                Block buffer = new Block(COPIED_AT_ONCE)) {
            to.lock();
            for (long at = 0, size = from.size(); at < size; at += COPIED_AT_ONCE) {
                ByteBuffer piece = Memory.view(buffer.address(), (int) Math.min(COPIED_AT_ONCE, size - at));
                Channels.readFully(from, piece, at);
                Channels.writeFully(to, piece.flip(), at);
            }
        }
    }

    private static MappedCopy open(Path path, String digest) throws IOException {
        TensorReader reader = new TensorReader(path, FileFormat.EXPORT);
        try {
            try {
                reader.channel().lock(0, Long.MAX_VALUE, true);
            } catch (OverlappingFileLockException e) {
                // These classes hold it under another loader.
            }
            if (!Files.exists(path)) {
                throw new NoSuchFileException(path.toString());
            }
            return new MappedCopy(reader, digest);
        } catch (IOException | RuntimeException | Error e) {
            reader.close();
            throw e;
        }
    }

    private void unlock() {
        try {
            reader.close();
        } catch (IOException e) {
            // Nothing was written through it.
        }
        CacheFolder.deleteIfUnused(reader.file());
    }
}
