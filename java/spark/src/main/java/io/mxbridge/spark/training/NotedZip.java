package io.mxbridge.spark.training;

import io.mxbridge.internal.checkpoint.AtomicFile;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.ProviderNotFoundException;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.util.ModelSerializer;

/** A network's checkpoint: DL4J's own zip with one more entry, a note. The entry's name is a stored format. */
final class NotedZip {
    private static final String NOTE = "mxbridge-progress.txt";

    private NotedZip() {}

    static void write(Model model, String note, Path file) throws IOException {
        ByteArrayOutputStream plain = new ByteArrayOutputStream();
        ModelSerializer.writeModel(model, plain, true);
        AtomicFile.write(file, channel -> {
            ZipInputStream from = new ZipInputStream(new ByteArrayInputStream(plain.toByteArray()));
            ZipOutputStream to = new ZipOutputStream(new BufferedOutputStream(Channels.newOutputStream(channel)));
            to.setLevel(Deflater.NO_COMPRESSION);
            for (ZipEntry entry = from.getNextEntry(); entry != null; entry = from.getNextEntry()) {
                to.putNextEntry(new ZipEntry(entry.getName()));
                from.transferTo(to);
            }
            to.putNextEntry(new ZipEntry(NOTE));
            to.write(note.getBytes(StandardCharsets.UTF_8));
            to.finish();
            to.flush();
        });
    }

    /** The note, or "" if the zip has none. */
    static String readNote(Path file) throws IOException {
        try (FileSystem zip = FileSystems.newFileSystem(file)) {
            return Files.exists(zip.getPath(NOTE)) ? Files.readString(zip.getPath(NOTE)) : "";
        } catch (ZipException | ProviderNotFoundException notZip) {
            throw new IllegalArgumentException(file + " is not a network's checkpoint: choose another path", notZip);
        }
    }
}
