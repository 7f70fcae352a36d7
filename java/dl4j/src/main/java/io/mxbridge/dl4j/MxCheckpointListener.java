package io.mxbridge.dl4j;

import io.mxbridge.dl4j.internal.file.TablesFile;
import io.mxbridge.internal.Ranges;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.optimize.api.BaseTrainingListener;
import org.deeplearning4j.optimize.solvers.BaseOptimizer;

/**
 * Saves a network with its tables while it trains, so that it can go on from there to the same bits.
 *
 * <pre>{@code
 * net.setListeners(MxCheckpointListener.builder(folder).saveEveryNIterations(1000).keepLast(3).build());
 * Model resumed = MxNetworks.load(MxCheckpointListener.latest(folder).orElseThrow());
 * }</pre>
 *
 * <p>The files are {@code checkpoint-000001.zip} and so on. The numbers go on from those in the folder, which takes one
 * run at a time. A save that fails ends the training with an {@link UncheckedIOException}, and deletes nothing.
 */
public final class MxCheckpointListener extends BaseTrainingListener {
    private final Path folder;
    private final int iterations;
    private final int epochs;
    private final Duration interval;
    private final int kept;
    private long lastSave = System.nanoTime();

    private MxCheckpointListener(Builder builder) throws IOException {
        folder = Files.createDirectories(builder.folder.toAbsolutePath());
        iterations = builder.iterations;
        epochs = builder.epochs;
        interval = builder.interval;
        kept = builder.kept;
    }

    /** Starts a listener that saves into this folder. */
    public static Builder builder(Path folder) {
        return new Builder(folder);
    }

    /** The zip of a folder's newest checkpoint. There is none if the folder does not exist. */
    public static Optional<Path> latest(Path folder) throws IOException {
        return Files.exists(folder) ? newestFirst(folder).stream().findFirst() : Optional.empty();
    }

    @Override
    public void iterationDone(Model network, int iteration, int epoch) {
        if (iterations > 0 && (iteration + 1) % iterations == 0
                || interval != null
                        && Duration.ofNanos(System.nanoTime() - lastSave).compareTo(interval) >= 0) {
            save(network);
        }
    }

    @Override
    public void onEpochEnd(Model network) {
        if (epochs > 0 && (BaseOptimizer.getEpochCount(network) + 1) % epochs == 0) {
            save(network);
        }
    }

    private void save(Model network) {
        try {
            List<Path> earlier = newestFirst(folder);
            long number = earlier.isEmpty() ? 1 : number(earlier.get(0)) + 1;
            MxNetworks.save(network, folder.resolve(String.format(Locale.ROOT, "checkpoint-%06d.zip", number)));
            for (Path zip : earlier.subList(Math.min(kept - 1, earlier.size()), earlier.size())) {
                Files.deleteIfExists(zip);
                Files.deleteIfExists(TablesFile.beside(zip));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        lastSave = System.nanoTime();
    }

    private static List<Path> newestFirst(Path folder) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.filter(file -> file.getFileName().toString().matches("checkpoint-\\d{6,18}\\.zip"))
                    .sorted(Comparator.comparingLong(MxCheckpointListener::number)
                            .reversed())
                    .toList();
        }
    }

    private static long number(Path zip) {
        return Long.parseLong(zip.getFileName().toString().replaceAll("\\D", ""));
    }

    /** Builds an {@link MxCheckpointListener}, which saves whenever one of its conditions holds. */
    public static final class Builder {
        private final Path folder;
        private int iterations;
        private int epochs;
        private Duration interval;
        private int kept = Integer.MAX_VALUE;

        private Builder(Path folder) {
            this.folder = folder;
        }

        /** Saves whenever the network's number of steps is a multiple of this. */
        public Builder saveEveryNIterations(int count) {
            iterations = positive("saveEveryNIterations", count);
            return this;
        }

        /** Saves whenever its number of epochs is a multiple of this. */
        public Builder saveEveryNEpochs(int count) {
            epochs = positive("saveEveryNEpochs", count);
            return this;
        }

        /** Saves after the first step that ends this long after the last save, or after the listener was built. */
        public Builder saveEvery(Duration time) {
            if (time.isNegative() || time.isZero()) {
                throw new IllegalArgumentException("saveEvery must be a positive time, got " + time);
            }
            interval = time;
            return this;
        }

        /** Deletes all but this many of the folder's checkpoints, after each save. By default all stay. */
        public Builder keepLast(int count) {
            kept = positive("keepLast", count);
            return this;
        }

        /** Creates the folder if need be, and the listener. */
        public MxCheckpointListener build() throws IOException {
            if (iterations == 0 && epochs == 0 && interval == null) {
                throw new IllegalArgumentException(
                        "the listener would never save: call saveEveryNIterations, saveEveryNEpochs or saveEvery");
            }
            return new MxCheckpointListener(this);
        }

        private static int positive(String name, int count) {
            Ranges.closed(name, count, 1, Integer.MAX_VALUE);
            return count;
        }
    }
}
