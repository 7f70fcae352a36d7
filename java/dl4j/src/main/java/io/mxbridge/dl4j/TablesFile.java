package io.mxbridge.dl4j;

import io.mxbridge.table.Checkpoint;
import io.mxbridge.table.EmbeddingTable;
import io.mxbridge.table.InvalidFileException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The checkpoint beside a network's zip. Both hold the id of the save that wrote them.
 *
 * <p>Two files cannot be replaced at once. So the tables are staged under a name that has the id, the zip is replaced,
 * and then the tables take their proper name. Wherever a process dies, the zip on disk finds its own tables.
 */
record TablesFile(Path zip, UUID id) {
    private static final String ID_KEY = "dl4j.save_id";

    void stage(Map<String, EmbeddingTable> tables) throws IOException {
        new Checkpoint(tables, Map.of(ID_KEY, id.toString())).save(staged());
    }

    /** Also removes what earlier saves staged and never committed. */
    void commit() throws IOException {
        Files.move(staged(), path(), StandardCopyOption.ATOMIC_MOVE);
        Pattern leftover = Pattern.compile(Pattern.quote(path().getFileName() + ".") + "[-0-9a-f]{36}");
        try (Stream<Path> siblings = Files.list(zip.toAbsolutePath().getParent())) {
            siblings.filter(file ->
                            leftover.matcher(file.getFileName().toString()).matches())
                    .forEach(file -> file.toFile().delete());
        }
    }

    Map<String, EmbeddingTable> load() throws IOException {
        Path file = Files.exists(staged()) ? staged() : path();
        if (!Files.exists(file)) {
            throw new InvalidFileException(zip, "needs its tables, but " + file + " is missing: keep the two together");
        }
        Checkpoint checkpoint = Checkpoint.load(file);
        if (!id.toString().equals(checkpoint.metadata().get(ID_KEY))) {
            checkpoint.tables().values().forEach(EmbeddingTable::close);
            throw new InvalidFileException(file, "is from another save than " + zip + ": keep the two together");
        }
        return checkpoint.tables();
    }

    private Path path() {
        return zip.resolveSibling(zip.getFileName() + ".tables");
    }

    private Path staged() {
        return zip.resolveSibling(path().getFileName() + "." + id);
    }
}
