package io.mxbridge.dl4j.internal.file;

import io.mxbridge.internal.checkpoint.AtomicFile;
import io.mxbridge.internal.checkpoint.Cancellation;
import io.mxbridge.internal.checkpoint.CheckpointReader;
import io.mxbridge.internal.checkpoint.CheckpointWriter;
import io.mxbridge.internal.checkpoint.Draft;
import io.mxbridge.internal.checkpoint.Links;
import io.mxbridge.internal.table.TableEngine;
import io.mxbridge.table.EmbeddingTable;
import io.mxbridge.table.InvalidFileException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The checkpoint beside a network's zip. Both hold the id of the save that wrote them.
 *
 * <p>Two files cannot be replaced at once. So the tables are staged under a name that has the id, the zip is replaced,
 * and then the tables take their proper name. Writers take turns at those three renames. At any moment, and wherever a
 * process dies, the zip on disk has its own tables under one of the two names.
 */
@SuppressWarnings("try") // a turn is only held
public final class TablesFile {
    private static final String ID_KEY = "dl4j.save_id";

    private TablesFile() {}

    /** The proper name of a zip's tables. */
    public static Path beside(Path zip) {
        return zip.resolveSibling(zip.getFileName() + ".tables");
    }

    /** Writes the tables that belong to the draft of a zip, and puts both in place. */
    public static void commit(Draft zipDraft, Path zip, UUID id, Map<String, EmbeddingTable> tables)
            throws IOException {
        Path file = Links.target(beside(zip));
        Map<String, TableEngine> engines = new LinkedHashMap<>();
        tables.forEach((name, table) -> engines.put(name, table.engine()));
        try (Draft draft = Draft.beside(file, Files.exists(file) ? file : zip)) {
            draft.fill(CheckpointWriter.named(engines, Map.of(ID_KEY, id.toString())));
            try (Draft turn = Draft.turn(zip)) {
                draft.rename(staged(file, id));
                try {
                    zipDraft.rename(zip);
                } catch (IOException e) {
                    Files.delete(staged(file, id));
                    throw e;
                }
                AtomicFile.rename(staged(file, id), file);
                removeStaged(file);
            }
        }
    }

    /** Puts in place a zip that has no tables, and removes those of the network that it replaces. */
    public static void commitWithout(Draft zipDraft, Path zip) throws IOException {
        // Once the zip is in place, it is too late to cancel, and a signal handler that saves would wait for this turn.
        try (Draft turn = Draft.turn(zip);
                Cancellation never = Cancellation.by(() -> {}, 0)) {
            zipDraft.rename(zip);
            try {
                Path file = Links.target(beside(zip));
                Draft.sweep(file);
                removeStaged(file);
                if (isOfANetwork(file)) {
                    Files.delete(file);
                }
            } catch (IOException e) {
                // There is no such file, or it is not a checkpoint.
            }
        }
    }

    /**
     * Opens the tables of one save.
     *
     * @param names the {@link Links#chain} of {@code zip}. Tables may lie beside any link to a zip: a user may have linked
     *     both files, and the first release left them beside the name that it was given
     */
    public static CheckpointReader open(Path zip, List<Path> names, UUID id) throws IOException {
        Path real = names.get(names.size() - 1);
        List<InvalidFileException> refusals = new ArrayList<>();
        CheckpointReader found = find(zip, List.of(real), id, refusals);
        if (found == null) {
            found = find(zip, linksTo(real, names), id, refusals);
        }
        if (found != null) {
            return found;
        }
        throw refusals.isEmpty()
                ? new InvalidFileException(
                        zip, "needs its tables, but " + beside(real) + " is missing: keep the two together")
                : refusals.get(0);
    }

    private static CheckpointReader find(Path zip, List<Path> names, UUID id, List<InvalidFileException> refusals)
            throws IOException {
        for (Path name : names) {
            for (Path file : places(beside(name), id)) {
                try {
                    CheckpointReader reader = new CheckpointReader(file);
                    if (id.toString().equals(reader.metadata().get(ID_KEY))) {
                        return reader;
                    }
                    reader.close();
                    throw new InvalidFileException(
                            file, "is from another save than " + zip + ": keep the two together");
                } catch (InvalidFileException e) {
                    refusals.add(e);
                } catch (NoSuchFileException e) {
                    // Try the next place.
                }
            }
        }
        return null;
    }

    /** In the order in which a save moves them, so that a reader cannot miss them on their way. */
    private static List<Path> places(Path file, UUID id) {
        List<Path> places = new ArrayList<>();
        try {
            Links.chain(file).forEach(name -> places.add(staged(name, id)));
        } catch (IOException e) {
            // It is a link to nowhere, so nothing was staged.
        }
        places.add(file);
        return places;
    }

    /** Those that the zip was reached by, and those in its own folder. */
    private static List<Path> linksTo(Path zip, List<Path> names) {
        List<Path> links = new ArrayList<>(names.subList(0, names.size() - 1));
        for (Path sibling : siblings(zip)) {
            try {
                if (Files.isSymbolicLink(sibling) && Files.isSameFile(sibling, zip)) {
                    links.add(sibling);
                }
            } catch (IOException e) {
                // It leads nowhere.
            }
        }
        return links;
    }

    /** Removes what saves that were killed had staged. */
    private static void removeStaged(Path file) {
        Pattern staged = Pattern.compile(Pattern.quote(file.getFileName() + ".") + "[-0-9a-f]{36}");
        siblings(file).stream()
                .filter(each -> staged.matcher(each.getFileName().toString()).matches())
                .forEach(each -> each.toFile().delete());
    }

    private static List<Path> siblings(Path file) {
        try (Stream<Path> files = Files.list(file.getParent())) {
            return files.toList();
        } catch (IOException e) { // a folder need not allow listing
            return List.of();
        }
    }

    private static boolean isOfANetwork(Path file) throws IOException {
        try (CheckpointReader reader = new CheckpointReader(file)) {
            return reader.metadata().containsKey(ID_KEY);
        }
    }

    private static Path staged(Path file, UUID id) {
        return file.resolveSibling(file.getFileName() + "." + id);
    }
}
