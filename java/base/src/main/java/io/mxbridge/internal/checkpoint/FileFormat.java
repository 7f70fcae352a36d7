package io.mxbridge.internal.checkpoint;

import io.mxbridge.internal.memory.Memory;

/** The kinds of safetensors file that we write. Each has versions of its own. */
public enum FileFormat {
    CHECKPOINT("mxbridge", 2, "a checkpoint"),
    DELTA("mxbridge.delta", 1, "a delta"),
    EXPORT("mxbridge.export", 1, "an export");

    /** The {@code format} in a file's metadata. */
    final String id;

    final int newestVersion;
    /** What a message calls such a file. */
    final String noun;

    FileFormat(String id, int newestVersion, String noun) {
        this.id = id;
        this.newestVersion = newestVersion;
        this.noun = noun;
    }

    /** The data starts at a multiple of this. An export is read where it lies, so its rows should start on cache lines. */
    int alignment() {
        return this == EXPORT ? Memory.LINE : Long.BYTES;
    }
}
