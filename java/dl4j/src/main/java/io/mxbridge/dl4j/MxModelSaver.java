package io.mxbridge.dl4j;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.deeplearning4j.earlystopping.EarlyStoppingModelSaver;
import org.deeplearning4j.nn.api.Model;

/**
 * Saves the models of DL4J's early stopping with their tables, as {@code best.zip} and {@code latest.zip} in a folder.
 *
 * <pre>{@code
 * new EarlyStoppingConfiguration.Builder<ComputationGraph>().modelSaver(new MxModelSaver<>(folder, ComputationGraph.class))
 * }</pre>
 *
 * <p>{@link MxNetworks#load} reads both, in any process.
 *
 * @param <T> the kind of network
 */
public final class MxModelSaver<T extends Model> implements EarlyStoppingModelSaver<T> {
    private static final long serialVersionUID = 1L;

    private final File folder;
    private final Class<T> kind;

    /** Creates the folder if need be. The models of an earlier run there are replaced. */
    public MxModelSaver(Path folder, Class<T> kind) throws IOException {
        this.folder = Files.createDirectories(folder.toAbsolutePath()).toFile();
        this.kind = kind;
    }

    /** The zip of the best model so far. */
    public Path best() {
        return folder.toPath().resolve("best.zip");
    }

    /** The zip of the latest model, if the configuration asks for {@code saveLastModel}. */
    public Path latest() {
        return folder.toPath().resolve("latest.zip");
    }

    @Override
    public void saveBestModel(T network, double score) throws IOException {
        MxNetworks.save(network, best());
    }

    @Override
    public void saveLatestModel(T network, double score) throws IOException {
        MxNetworks.save(network, latest());
    }

    @Override
    public T getBestModel() throws IOException {
        if (!Files.exists(best())) {
            throw new NoSuchFileException(
                    best().toString(),
                    null,
                    "no epoch has ended. If an error ended the first, DL4J's"
                            + " trainer only logs it: call fit on the network itself to see it");
        }
        return MxNetworks.load(best(), kind);
    }

    @Override
    public T getLatestModel() throws IOException {
        return MxNetworks.load(latest(), kind);
    }
}
