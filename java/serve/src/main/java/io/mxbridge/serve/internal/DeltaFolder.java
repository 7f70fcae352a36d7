package io.mxbridge.serve.internal;

import io.mxbridge.table.InvalidFileException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The folder that a training job writes its deltas to. They may have any names, and other files may lie among them. */
final class DeltaFolder {
    private final Path folder;
    private final Map<FileStamp, DeltaFile> known = new HashMap<>();

    DeltaFolder(Path folder) {
        this.folder = folder;
    }

    /** Drafts are hidden, and so are the files that {@code rsync} is still writing. */
    List<FileStamp> list() throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.filter(file -> !file.getFileName().toString().startsWith("."))
                    .sorted()
                    .map(FileStamp::of)
                    .toList();
        } catch (NoSuchFileException e) {
            throw new NoSuchFileException(folder.toString(), null, "no such folder");
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }

    /** The headers of the deltas that are there now. */
    List<DeltaFile> deltas() throws IOException {
        List<FileStamp> stamps = list();
        List<DeltaFile> deltas = new ArrayList<>();
        for (FileStamp stamp : stamps) {
            try {
                deltas.add(known.containsKey(stamp) ? known.get(stamp) : DeltaFile.peek(stamp.file()));
                known.put(stamp, deltas.get(deltas.size() - 1));
            } catch (InvalidFileException | NoSuchFileException e) {
                // It is no delta, or not yet one. If a later delta needs it, that is reported.
            }
        }
        known.keySet().retainAll(new HashSet<>(stamps));
        return deltas;
    }

    /** Takes the delta that follows a version out of a list. It throws if there is none, and yet there are later ones. */
    static Optional<Path> takeNext(List<DeltaFile> deltas, Version version) throws InvalidFileException {
        for (int at = 0; at < deltas.size(); at++) {
            if (deltas.get(at).follows(version)) {
                return Optional.of(deltas.remove(at).file());
            }
        }
        for (DeltaFile delta : deltas) {
            if (delta.isAheadOf(version)) {
                throw delta.refusal(version);
            }
        }
        return Optional.empty();
    }
}
