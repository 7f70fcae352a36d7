package io.mxbridge.internal.checkpoint;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.util.HexFormat;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/** Replaces a file whole or not at all, through a draft beside it, and durably. */
public final class AtomicFile {
    private static final String DRAFT_SUFFIX = ".draft";
    /** Opening a draft of this process and closing it again would drop its lock, so these are known by name. */
    private static final Set<Path> OUR_DRAFTS = ConcurrentHashMap.newKeySet();

    private AtomicFile() {}

    /** Writes a file's contents. It must not close the channel. */
    @FunctionalInterface
    public interface Contents {
        void writeTo(FileChannel channel) throws IOException;
    }

    /** A symbolic link is followed, and a file that is replaced keeps its permissions. */
    public static void write(Path file, Contents contents) throws IOException {
        Path target = target(file);
        String prefix = ".mxbridge-"
                + HexFormat.of().toHexDigits(target.getFileName().toString().hashCode()) + "-";
        removeAbandonedDrafts(target.getParent(), prefix);
        Path draft = target.resolveSibling(
                prefix + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong()) + DRAFT_SUFFIX);
        OUR_DRAFTS.add(draft);
        try (FileChannel channel = FileChannel.open(draft, CREATE_NEW, WRITE)) {
            tryLock(channel);
            keepPermissions(target, draft);
            contents.writeTo(channel);
            channel.force(true);
            Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
        } catch (AccessDeniedException e) {
            throw new AccessDeniedException(file.toString(), null, "its folder is not writable");
        } catch (IOException | UncheckedIOException e) {
            Throwable cause = e instanceof UncheckedIOException ? e.getCause() : e;
            String reason = cause.getMessage() == null ? cause.toString() : cause.getMessage();
            throw new IOException(file + " was not written, and is as it was: " + reason, cause);
        } finally {
            OUR_DRAFTS.remove(draft);
            draft.toFile().delete();
        }
        syncFolder(target.getParent());
    }

    private static Path target(Path file) throws IOException {
        if (Files.exists(file)) {
            if (!Files.isRegularFile(file)) {
                throw new IOException(file + " is a folder or a device: give the name of a file");
            }
            return file.toRealPath();
        }
        Path folder = file.toAbsolutePath().getParent();
        if (!Files.isDirectory(folder)) {
            throw new NoSuchFileException(file.toString(), null, "its folder does not exist");
        }
        return folder.toRealPath().resolve(file.getFileName());
    }

    /** A writer holds its draft's lock for as long as it lives, so an unlocked draft is that of a killed process. */
    private static void removeAbandonedDrafts(Path folder, String prefix) {
        try (DirectoryStream<Path> drafts = Files.newDirectoryStream(folder, prefix + "*" + DRAFT_SUFFIX)) {
            for (Path draft : drafts) {
                if (OUR_DRAFTS.add(draft)) {
                    try (FileChannel channel = FileChannel.open(draft, WRITE)) {
                        if (tryLock(channel)) {
                            Files.delete(draft);
                        }
                    } finally {
                        OUR_DRAFTS.remove(draft);
                    }
                }
            }
        } catch (IOException | DirectoryIteratorException e) {
            // Tidying up is no reason to fail a save.
        }
    }

    /** Takes the lock until the channel closes, if it is free and the file system has locks. */
    private static boolean tryLock(FileChannel channel) {
        try {
            return channel.tryLock() != null;
        } catch (IOException e) {
            return false;
        }
    }

    private static void keepPermissions(Path target, Path draft) {
        PosixFileAttributeView old = Files.getFileAttributeView(target, PosixFileAttributeView.class);
        try {
            if (old != null) {
                Files.setPosixFilePermissions(draft, old.readAttributes().permissions());
            }
        } catch (IOException e) {
            // There is no earlier file, or the file system has no permissions to set.
        }
    }

    private static void syncFolder(Path folder) {
        try (FileChannel channel = FileChannel.open(folder, READ)) {
            channel.force(true);
        } catch (IOException e) {
            // Windows and some network file systems cannot sync a folder.
        }
    }
}
