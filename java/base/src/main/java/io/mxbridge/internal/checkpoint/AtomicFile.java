package io.mxbridge.internal.checkpoint;

import static java.nio.file.StandardOpenOption.READ;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/** Replaces a file whole or not at all, and durably, through a {@link Draft} beside it. */
public final class AtomicFile {
    private AtomicFile() {}

    /** Writes a file's contents. It must not close the channel. */
    @FunctionalInterface
    public interface Contents {
        void writeTo(FileChannel channel) throws IOException;
    }

    /** Renames a complete draft to its target, along with whatever else must change. */
    @FunctionalInterface
    public interface Commit {
        void run(Draft draft, Path target) throws IOException;
    }

    /** Symbolic links are followed, and a file that is replaced keeps its permissions. */
    public static void write(Path file, Contents contents) throws IOException {
        write(file, contents, Draft::rename);
    }

    public static void write(Path file, Contents contents, Commit commit) throws IOException {
        Path target = Links.target(file);
        try (Draft draft = Draft.beside(target, target)) {
            draft.fill(contents);
            commit.run(draft, target);
        } catch (IOException | UncheckedIOException e) {
            throw failure(file, e);
        }
    }

    static IOException failure(Path file, Exception e) {
        if (e instanceof AccessDeniedException) {
            return new AccessDeniedException(file.toString(), null, "its folder is not writable");
        }
        Throwable cause = e instanceof UncheckedIOException ? e.getCause() : e;
        String reason = cause.getMessage() == null ? cause.toString() : cause.getMessage();
        return new IOException(file + " was not written, and is as it was: " + reason, cause);
    }

    public static void writeBytes(Path file, byte[] contents) throws IOException {
        write(file, channel -> Channels.writeFully(channel, ByteBuffer.wrap(contents), 0));
    }

    /** Renames a file within its folder, and waits for the disk, so that a power cut keeps renames in order. */
    public static void rename(Path from, Path to) throws IOException {
        Files.move(from, to, StandardCopyOption.ATOMIC_MOVE);
        try (FileChannel folder = FileChannel.open(to.getParent(), READ)) {
            folder.force(true);
        } catch (IOException e) {
            // Windows and some network file systems cannot sync a folder.
        }
    }
}
