package io.mxbridge.table;

import io.mxbridge.internal.Internal;
import java.io.IOException;
import java.nio.file.Path;

/** A file is damaged, truncated, foreign, or from a newer release. The message names the file and the cause. */
public final class InvalidFileException extends IOException {
    private static final long serialVersionUID = 1L;

    /** The message, after the file's name. */
    private final String reason;

    /** Creates the exception, from a cause that reads on from the file's name, such as "is truncated". */
    @Internal
    public InvalidFileException(Path file, String cause) {
        this(file.toString(), cause);
    }

    private InvalidFileException(String name, String reason) {
        super(name + " " + reason);
        this.reason = reason;
    }

    /** The same refusal, of the original where a copy was read. */
    @Internal
    public InvalidFileException naming(String original) {
        return new InvalidFileException(original, reason);
    }
}
