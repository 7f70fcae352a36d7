package io.mxbridge.dl4j;

import io.mxbridge.dl4j.internal.embedding.HashEmbedding;
import io.mxbridge.dl4j.internal.embedding.HashLayers;
import io.mxbridge.dl4j.internal.embedding.NetworkRestore;
import io.mxbridge.dl4j.internal.network.NetworkAdapter;
import io.mxbridge.internal.Internal;
import io.mxbridge.table.EmbeddingTable;
import io.mxbridge.table.InvalidFileException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;

/**
 * Saves, loads and copies a {@link MultiLayerNetwork} or {@link ComputationGraph} so that it trains on as it would have.
 *
 * <p>DL4J's own means fall short in three ways. {@code ModelSerializer} does not see the table of a {@link
 * HashEmbeddingLayer}. Called from a listener, it stores a step count that is one behind. And a graph's {@code clone()}
 * sets that count to 0. Adam's bias correction and every schedule depend on the count.
 */
public final class MxNetworks {
    private MxNetworks() {}

    /**
     * Writes a zip in {@code ModelSerializer}'s format, with the updater's state. Any hash tables go beside it, under
     * its name and {@code .tables}. Symbolic links are followed first. An earlier save is replaced whole or not at all,
     * even while others save or load it. A listener may call this.
     */
    public static void save(Model network, Path zip) throws IOException {
        new NetworkFile(network, "").write(zip);
    }

    /**
     * Reads what {@link #save} or {@code ModelSerializer} wrote, as whichever kind of network it holds.
     *
     * @throws InvalidFileException if the zip is damaged, or its tables are missing, damaged or from another save
     */
    public static Model load(Path zip) throws IOException {
        return NetworkFile.read(zip).network();
    }

    /** As {@link #load(Path)}, where the kind of network is known. */
    public static <T extends Model> T load(Path zip, Class<T> kind) throws IOException {
        Model network = load(zip);
        if (!kind.isInstance(network)) {
            throw new InvalidFileException(
                    zip, "holds a " + network.getClass().getSimpleName() + ", not a " + kind.getSimpleName());
        }
        return kind.cast(network);
    }

    /** As {@link #save}, with a line that says where coded training stands. */
    @Internal
    public static void saveWithProgress(Model network, Path zip, String progress) throws IOException {
        new NetworkFile(network, progress).write(zip);
    }

    /** As {@link #load(Path)}, and passes on that line of the same save, or "" if it has none. */
    @Internal
    public static Model loadWithProgress(Path zip, Consumer<String> progress) throws IOException {
        NetworkFile file = NetworkFile.read(zip);
        progress.accept(file.progress());
        return file.network();
    }

    /** An independent network, with no listeners, that will train exactly as this one. A listener may call this. */
    @SuppressWarnings("unchecked")
    public static <T extends Model> T copy(T network) {
        return (T) NetworkState.of(network).withTablesCopied().build();
    }

    /**
     * Takes a network back to where a copy or a save of it stands, and uses that up. Its arrays and tables stay the same
     * objects, and it keeps its learning rates and listeners.
     *
     * @return false, with nothing changed, if the other has other layers, updaters or tables
     */
    @Internal
    public static boolean restore(Model network, Model saved) {
        return NetworkRestore.into(NetworkAdapter.of(network), NetworkAdapter.of(saved));
    }

    /** The hash layers' live tables, by their names or else their layers': to read, warm-start, evict or close. */
    public static Map<String, EmbeddingTable> tables(Model network) {
        NetworkAdapter adapter = NetworkAdapter.of(network);
        HashLayers.in(adapter); // refuses a name that is there twice
        Map<String, EmbeddingTable> tables = new LinkedHashMap<>();
        HashEmbedding.in(adapter).forEach(layer -> tables.put(HashLayers.tableName(layer.layerConf()), layer.table()));
        return Collections.unmodifiableMap(tables);
    }
}
