package io.mxbridge.internal.checkpoint;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;

/**
 * A hidden file beside a target, which is either renamed or deleted.
 *
 * <p>Its writer locks it, and the system drops the lock when the process ends. So a draft that nobody has locked is
 * that of a killed process, and the next writer deletes it. No name is used twice, so none can delete a newer draft.
 */
public final class Draft implements AutoCloseable {
    private static final String PREFIX = ".mxbridge-";
    private static final String SUFFIX = ".draft";
    private static final String TURN = "turn-";
    private static final long LONGEST_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    /** Some network file systems show locks only to their own host, so another target's draft must also be idle. */
    private static final Duration IDLE = Duration.ofMinutes(10);
    /** Opening a draft of this process and closing it again would drop its lock, so these are known by name. */
    private static final Set<Path> OURS = ConcurrentHashMap.newKeySet();

    private final Path path;
    private final FileChannel channel;
    private CompletableFuture<Void> synced = CompletableFuture.completedFuture(null);

    private Draft(Path path) throws IOException {
        this.path = path;
        OURS.add(path);
        try {
            channel = FileChannel.open(path, CREATE_NEW, WRITE);
        } catch (IOException e) {
            OURS.remove(path);
            throw e;
        }
    }

    /** Starts an empty draft with the permissions and owners of {@code like}, if that exists. */
    public static Draft beside(Path target, Path like) throws IOException {
        sweep(target);
        Draft draft = create(target, "");
        draft.copyAccess(like);
        return draft;
    }

    /**
     * Waits until no other thread or process has the target's turn, and keeps it until the result is closed.
     *
     * <p>A turn is an empty draft. Each writer creates its own before it looks for others, so of two at least one sees
     * the other, and tries again later. Unlike a lock file with a fixed name, it can be deleted safely.
     */
    public static Draft turn(Path target) throws IOException {
        for (long nanos = 1_000_000; ; nanos = Math.min(2 * nanos, LONGEST_WAIT_NANOS)) {
            Draft turn = create(target, TURN);
            if (sweep(target).stream().noneMatch(live -> !live.equals(turn.path) && isOf(target, TURN, live))) {
                return turn;
            }
            turn.close();
            LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(nanos));
            Cancellation.check();
        }
    }

    /** Adds to what the draft holds. */
    void append(ByteBuffer contents) throws IOException {
        Channels.writeFully(channel, contents, channel.size());
    }

    /** Writes the contents, and waits until the disk has them. */
    public void fill(AtomicFile.Contents contents) throws IOException {
        contents.writeTo(channel);
        // That can take many seconds, which only another thread can give up on.
        synced = CompletableFuture.runAsync(this::sync, task -> {
            Thread thread = new Thread(task, "mxbridge-sync");
            thread.setDaemon(true);
            thread.start();
        });
        do {
            Cancellation.check();
        } while (!awaitSync());
    }

    /** Gives the draft another name in its folder, in place of any file that has it. */
    public void rename(Path name) throws IOException {
        AtomicFile.rename(path, name);
    }

    @Override
    public void close() {
        path.toFile().delete();
        OURS.remove(path);
        synced.whenComplete((done, failure) -> {
            try {
                channel.close();
            } catch (IOException e) {
                // The contents are on the disk, or are not wanted.
            }
        });
    }

    private static Draft create(Path target, String kind) throws IOException {
        while (true) {
            String unique =
                    HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
            Draft draft = new Draft(target.resolveSibling(prefix(target) + kind + unique + SUFFIX));
            // Until it is locked, another writer may take it for abandoned.
            if (draft.tryLock() && Files.exists(draft.path)) {
                return draft;
            }
            draft.close();
        }
    }

    private static String prefix(Path target) {
        return PREFIX
                + HexFormat.of().toHexDigits(target.getFileName().toString().hashCode()) + "-";
    }

    private static boolean isOf(Path target, String kind, Path draft) {
        return draft.getFileName().toString().startsWith(prefix(target) + kind);
    }

    /** Deletes the abandoned drafts in the target's folder, and returns those that are being written. */
    public static synchronized List<Path> sweep(Path target) {
        List<Path> live = new ArrayList<>();
        try (DirectoryStream<Path> drafts = Files.newDirectoryStream(target.getParent(), PREFIX + "*" + SUFFIX)) {
            for (Path draft : drafts) {
                if (OURS.contains(draft) || isLockedElseDelete(draft, target)) {
                    live.add(draft);
                }
            }
        } catch (IOException | DirectoryIteratorException e) {
            // A folder may allow writing and no listing.
        }
        return live;
    }

    private static boolean isLockedElseDelete(Path draft, Path target) {
        try (FileChannel channel = FileChannel.open(draft, READ)) {
            if (channel.tryLock(0, Long.MAX_VALUE, true) == null) {
                return true;
            }
            Instant written = Files.getLastModifiedTime(draft).toInstant();
            if (isOf(target, "", draft) || written.plus(IDLE).isBefore(Instant.now())) {
                Files.delete(draft);
            }
            return false;
        } catch (OverlappingFileLockException e) { // by these classes under another loader
            return true;
        } catch (IOException e) { // it has gone, it is another user's, or the file system has no locks
            return false;
        }
    }

    private boolean tryLock() {
        try {
            return channel.tryLock() != null;
        } catch (OverlappingFileLockException e) {
            return false;
        } catch (IOException e) { // the file system has no locks, so nobody deletes drafts
            return true;
        }
    }

    private void copyAccess(Path like) {
        PosixFileAttributeView own = Files.getFileAttributeView(path, PosixFileAttributeView.class);
        try {
            if (own != null) {
                PosixFileAttributes old = Files.readAttributes(like, PosixFileAttributes.class);
                own.setPermissions(old.permissions());
                own.setGroup(old.group());
                own.setOwner(old.owner());
            }
        } catch (IOException e) {
            // There is no earlier file, or this user may not give a file away.
        }
    }

    private void sync() {
        try {
            channel.force(true);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private boolean awaitSync() throws IOException {
        try {
            synced.get(LONGEST_WAIT_NANOS, TimeUnit.NANOSECONDS);
            return true;
        } catch (TimeoutException e) {
            return false;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        } catch (ExecutionException e) {
            throw new IOException(e.getCause().getMessage(), e.getCause());
        }
    }
}
