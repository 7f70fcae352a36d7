package io.mxbridge.internal.checkpoint;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/** Replaces a file as {@link AtomicFile} does, for a caller that has the contents a piece at a time. */
public final class DraftWriter implements AutoCloseable {
    private final Path file;
    private final Path target;
    private final Draft draft;

    public DraftWriter(Path file) throws IOException {
        this.file = file;
        target = Links.target(file);
        try {
            draft = Draft.beside(target, target);
        } catch (IOException e) {
            throw AtomicFile.failure(file, e);
        }
    }

    public void append(byte[] contents) throws IOException {
        try {
            draft.append(ByteBuffer.wrap(contents));
        } catch (IOException e) {
            throw AtomicFile.failure(file, e);
        }
    }

    /** Waits until the disk has all that was appended, and puts it in the file's place. */
    public void commit() throws IOException {
        try {
            draft.fill(channel -> {});
            draft.rename(target);
        } catch (IOException e) {
            throw AtomicFile.failure(file, e);
        }
    }

    /** Unless it was committed, the file stays as it was. */
    @Override
    public void close() {
        draft.close();
    }
}
