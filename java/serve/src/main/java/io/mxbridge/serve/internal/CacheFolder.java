package io.mxbridge.serve.internal;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Objects;
import java.util.Set;

/** The folder of one user's {@link MappedCopy}s. A process locks those that it uses, so any other may be deleted. */
final class CacheFolder {
    static final String SUFFIX = ".mapped";

    private static final Set<PosixFilePermission> PRIVATE = PosixFilePermissions.fromString("rwx------");

    private CacheFolder() {}

    static Path path() {
        String usual = Objects.requireNonNullElse(System.getenv("MXBRIDGE_CACHE"), "");
        String root =
                System.getProperty("mxbridge.cache", usual.isEmpty() ? System.getProperty("java.io.tmpdir") : usual);
        String user = System.getProperty("user.name", "").replaceAll("\\W", "_");
        return Path.of(root, "mxbridge-exports-" + user).toAbsolutePath();
    }

    /** Creates the folder if need be. One that another user could write to is refused. */
    static void prepare(Path folder) throws IOException {
        Files.createDirectories(folder.getParent());
        if (!folder.getFileSystem().supportedFileAttributeViews().contains("posix")) {
            Files.createDirectories(folder);
            return;
        }
        Files.createDirectories(folder, PosixFilePermissions.asFileAttribute(PRIVATE));
        PosixFileAttributes found = Files.readAttributes(folder, PosixFileAttributes.class, NOFOLLOW_LINKS);
        Path ours = Files.createTempFile(folder, null, null); // Java has no other way to learn who this user is
        try {
            if (!PRIVATE.containsAll(found.permissions()) || !found.owner().equals(Files.getOwner(ours))) {
                throw new IOException("the folder must be this user's alone");
            }
        } finally {
            Files.delete(ours);
        }
    }

    /** Deletes the copies that no process uses. Closing a file drops this process's lock on it, so ours are spared. */
    static void sweep(Path folder, Set<Path> ours) {
        try (DirectoryStream<Path> copies = Files.newDirectoryStream(folder, "*" + SUFFIX)) {
            for (Path copy : copies) {
                if (!ours.contains(copy)) {
                    deleteIfUnused(copy);
                }
            }
        } catch (IOException | DirectoryIteratorException e) {
            // Somebody has cleared the folder already.
        }
    }

    static void deleteIfUnused(Path copy) {
        try (FileChannel channel = FileChannel.open(copy, WRITE)) {
            if (channel.tryLock() != null) {
                Files.delete(copy);
            }
        } catch (IOException | OverlappingFileLockException e) {
            // It has gone, or these classes use it under another loader.
        }
    }
}
