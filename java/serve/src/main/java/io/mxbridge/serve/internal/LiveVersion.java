package io.mxbridge.serve.internal;

import io.mxbridge.internal.checkpoint.FileFormat;
import io.mxbridge.internal.checkpoint.TensorReader;
import io.mxbridge.internal.export.ExportHeader;
import io.mxbridge.table.InvalidFileException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * The version of an export that is being served, and its replacement by the next.
 *
 * <p>Readers take no lock. The next version is made and checked aside, and then one write of a field swaps it in.
 */
public final class LiveVersion implements AutoCloseable {
    private final Path file;
    /** Null if this is pinned. */
    private final Function<Version, Object> attach;

    private volatile Version current;
    private volatile DeltaFolder folder;
    private volatile Exception failure;
    private Watcher watcher;
    private boolean updating;

    /**
     * Opens an export.
     *
     * @param attach makes each version's {@link Version#attachment}, or refuses it with an {@link IllegalArgumentException}
     */
    public LiveVersion(Path file, Function<Version, Object> attach) throws IOException {
        this.file = file.toAbsolutePath();
        this.attach = attach;
        current = fileIfChanged();
    }

    private LiveVersion(Path file, Version pinned) {
        this.file = file;
        attach = null;
        current = pinned;
    }

    /** The current version, which the caller closes. */
    public Version acquire() {
        while (true) {
            Version version = requireOpen();
            if (version.tryHold()) {
                return version;
            }
        }
    }

    /** Another that stays at the current version. */
    public LiveVersion pin() {
        return new LiveVersion(file, acquire());
    }

    /** Takes the file if it is another export, and then the deltas of the folder. Returns whether anything changed. */
    public boolean reload() throws IOException {
        return update(() -> {
            try {
                takeFileAndDeltas();
                failure = null;
            } catch (IOException | RuntimeException e) {
                failure = e;
                throw e;
            }
        });
    }

    public void applyDelta(Path delta) throws IOException {
        update(() -> swap(attached(DeltaFile.apply(delta, current), delta)));
    }

    /** From now on a reload applies the deltas in this folder, as this call does. */
    public void follow(Path deltas) throws IOException {
        update(() -> {
            DeltaFolder followed = new DeltaFolder(deltas.toAbsolutePath());
            followed.list(); // one that cannot be read must not fail every later reload
            folder = followed;
            catchUp(null);
        });
    }

    public synchronized void watch() {
        requireReplaceable();
        if (watcher == null) {
            watcher = new Watcher(this::stamps, this::reload);
        }
    }

    /** Why the latest reload failed, if it did. */
    public Optional<Exception> failure() {
        return Optional.ofNullable(failure);
    }

    @Override
    public synchronized void close() {
        requireNotUpdating();
        if (watcher != null) {
            watcher.stop();
        }
        Version last = current;
        current = null;
        if (last != null && attach == null) {
            last.close();
        } else if (last != null) {
            last.retire();
        }
    }

    private interface Update {
        void run() throws IOException;
    }

    /** Returns whether the version changed. */
    private synchronized boolean update(Update update) throws IOException {
        Version before = requireReplaceable();
        updating = true;
        try {
            update.run();
            return current != before;
        } finally {
            updating = false;
        }
    }

    private void takeFileAndDeltas() throws IOException {
        Version next = null;
        try {
            next = fileIfChanged();
        } finally {
            catchUp(next); // deltas go on coming while a new file is still being copied
        }
    }

    private Version fileIfChanged() throws IOException {
        try (TensorReader reader = new TensorReader(file, FileFormat.EXPORT)) {
            ExportHeader.read(reader);
            boolean same = current != null && MappedCopy.digest(reader).equals(current.copy.digest);
            return same ? null : attached(Version.of(MappedCopy.of(reader)), file);
        }
    }

    /** A new file is served only with its deltas, so that answers do not go back in time meanwhile. */
    private void catchUp(Version fresh) throws IOException {
        Version newest = fresh == null ? current : fresh;
        try {
            List<DeltaFile> deltas = folder == null ? List.of() : folder.deltas();
            for (Optional<Path> next; (next = DeltaFolder.takeNext(deltas, newest)).isPresent(); ) {
                Version passed = newest;
                newest = attached(DeltaFile.apply(next.get(), passed), next.get());
                if (passed != current) {
                    passed.retire();
                }
            }
        } finally {
            if (newest != current) {
                swap(newest);
            }
        }
    }

    private Version attached(Version version, Path source) throws InvalidFileException {
        try {
            version.attach(attach);
            return version;
        } catch (IllegalArgumentException e) {
            version.retire();
            throw new InvalidFileException(source, "cannot be served: " + e.getMessage());
        } catch (RuntimeException | Error e) {
            version.retire();
            throw e;
        }
    }

    private void swap(Version next) {
        Version old = current;
        current = next;
        old.retire();
    }

    private List<FileStamp> stamps() {
        List<FileStamp> stamps = new ArrayList<>(List.of(FileStamp.of(file)));
        try {
            stamps.addAll(folder == null ? List.of() : folder.list());
        } catch (IOException e) {
            // The reload that this sets off will report it.
        }
        return stamps;
    }

    private Version requireOpen() {
        Version version = current;
        if (version == null) {
            throw new IllegalStateException("the export is closed");
        }
        return version;
    }

    private Version requireReplaceable() {
        if (attach == null) {
            throw new IllegalStateException("a pinned export never changes: update the one that it came from");
        }
        requireNotUpdating();
        return requireOpen();
    }

    /** Python's signal handlers run within a long read, on the thread that has the monitor. */
    private void requireNotUpdating() {
        if (updating) {
            throw new IllegalStateException("the export cannot be updated or closed from within its own update");
        }
    }
}
