package io.mxbridge.table;

import io.mxbridge.internal.Internal;
import java.io.IOException;
import java.nio.file.Path;

/** A file is damaged, truncated, foreign, or from a newer release. The message names the file and the cause. */
public final class InvalidFileException extends IOException {
    private static final long serialVersionUID = 1L;

    /** Creates the exception, from a cause that reads on from the file's name, such as "is truncated". */
    @Internal
    public InvalidFileException(Path file, String cause) {
        super(file + " " + cause);
    }
}
