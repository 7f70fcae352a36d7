package io.mxbridge.serve.internal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;

/** What shows, with no read, that a file has probably changed. Links are followed. */
record FileStamp(Path file, Object inode, long bytes, FileTime modified) {
    static FileStamp of(Path file) {
        try {
            BasicFileAttributes found = Files.readAttributes(file, BasicFileAttributes.class);
            return new FileStamp(file, found.fileKey(), found.size(), found.lastModifiedTime());
        } catch (IOException e) {
            return new FileStamp(file, null, -1, null);
        }
    }
}
