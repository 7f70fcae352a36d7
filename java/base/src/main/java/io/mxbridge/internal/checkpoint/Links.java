package io.mxbridge.internal.checkpoint;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;

/** Follows symbolic links, also to a file that does not exist yet, where {@link Path#toRealPath} gives up. */
public final class Links {
    private static final int LONGEST_CHAIN = 40; // as in Linux

    private Links() {}

    /** A file's names, from the one given to the one that is no link, each under its folder's real path. */
    public static List<Path> chain(Path file) throws IOException {
        List<Path> names = new ArrayList<>();
        for (Path name = file.toAbsolutePath(); names.size() <= LONGEST_CHAIN; ) {
            if (name.getParent() == null || !Files.isDirectory(name.getParent())) {
                throw new NoSuchFileException(
                        file.toString(), names.isEmpty() ? null : name.toString(), "its folder does not exist");
            }
            name = name.getParent().toRealPath().resolve(name.getFileName());
            names.add(name);
            if (!Files.isSymbolicLink(name)) {
                return names;
            }
            name = name.resolveSibling(Files.readSymbolicLink(name));
        }
        throw new FileSystemException(file.toString(), null, "its symbolic links go round in a circle");
    }

    /** The name that writing to a file replaces. */
    public static Path target(Path file) throws IOException {
        if (isFolderOrDevice(file)) {
            throw new IOException(file + " is a folder or a device: give the name of a file");
        }
        List<Path> names = chain(file);
        return names.get(names.size() - 1);
    }

    /** By one look at the file, since another writer may remove or create it between two. */
    static boolean isFolderOrDevice(Path file) {
        try {
            return !Files.readAttributes(file, BasicFileAttributes.class).isRegularFile();
        } catch (IOException absent) {
            return false;
        }
    }
}
