package io.mxbridge.spark.ml.internal.store;

import io.mxbridge.internal.shard.Shard;
import io.mxbridge.model.internal.ModelEngine;
import io.mxbridge.model.internal.ModelHeader;
import io.mxbridge.spark.internal.cluster.JavaSerialized;
import io.mxbridge.spark.internal.cluster.SparkFailures;
import io.mxbridge.table.InvalidFileException;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.Function;
import org.nd4j.shade.guava.base.Throwables;

/**
 * A model at rest, as a file for each shard. It is all that the driver ever has of one. Any share of the keys can be
 * opened from it, so a change in the number of shards is no step of its own.
 *
 * @param files none, if the model is untrained
 */
@SuppressWarnings("serial") // javac holds lambdas in any package named internal to the rules for the JDK's own
public record ShardedModel(ModelHeader header, ShardStore store, List<ShardFile> files) implements Serializable {
    public static ShardedModel untrained(ModelHeader header) {
        return new ShardedModel(header, null, List.of());
    }

    /** Reads and checks stored files, and keeps them in another store. */
    static ShardedModel copyOf(JavaSparkContext context, ShardStore from, List<String> names, ShardStore to) {
        record Copied(ShardFile file, ModelHeader header) implements Serializable {}
        List<Copied> copied = eachShard(context, names.size(), shard -> {
            try (ModelEngine engine = open(from, names, shard, null)) {
                return new Copied(
                        ShardFile.write(engine, shard.rank(), to), shard.rank() == 0 ? engine.header() : null);
            }
        });
        return new ShardedModel(
                copied.get(0).header(), to, copied.stream().map(Copied::file).toList());
    }

    /** The same rows under another header, which counts in place of the one in the files. */
    public ShardedModel with(ModelHeader other) {
        return new ShardedModel(other, store, files);
    }

    public long keys() {
        return files.stream().mapToLong(ShardFile::keys).sum();
    }

    public long bytes() {
        return files.stream().mapToLong(ShardFile::bytes).sum();
    }

    /** Loads one share of the keys into this process. The caller closes it. */
    public ModelEngine open(Shard shard) throws IOException {
        return files.isEmpty()
                ? new ModelEngine(header.schema(), header.settings())
                : open(store, names(), shard, header);
    }

    /** Has the executors write the model to another store, as so many shards. */
    ShardedModel copyTo(JavaSparkContext context, ShardStore to, int shards) {
        return new ShardedModel(header, to, eachShard(context, shards, shard -> {
            try (ModelEngine engine = open(shard)) {
                return ShardFile.write(engine, shard.rank(), to);
            }
        }));
    }

    List<String> names() {
        return files.stream().map(ShardFile::name).toList();
    }

    private static ModelEngine open(ShardStore store, List<String> names, Shard shard, ModelHeader header)
            throws IOException {
        try (ScratchFolder scratch = new ScratchFolder()) {
            List<Path> copies =
                    IntStream.range(0, names.size()).mapToObj(scratch::file).toList();
            for (int saved = 0; saved < names.size(); saved++) {
                if (new Shard(saved, names.size()).overlaps(shard)) {
                    store.get(names.get(saved), copies.get(saved));
                }
            }
            try {
                return ModelEngine.loadShard(copies, shard, header);
            } catch (InvalidFileException e) {
                int saved = IntStream.range(0, names.size())
                        .filter(at -> e.getMessage().startsWith(copies.get(at) + " "))
                        .findFirst()
                        .orElseThrow(() -> e);
                throw e.naming(store.describe(names.get(saved)));
            }
        }
    }

    private static <R> List<R> eachShard(JavaSparkContext context, int shards, Function<Shard, R> work) {
        try {
            return context
                    .parallelize(IntStream.range(0, shards).boxed().toList(), shards)
                    .map(rank -> new JavaSerialized<>(work.call(new Shard(rank, shards))))
                    .collect()
                    .stream()
                    .map(JavaSerialized::content)
                    .toList();
        } catch (Exception failure) { // SparkException is checked, but not declared
            for (Throwable cause : Throwables.getCausalChain(failure)) {
                if (cause instanceof IOException unreadable) {
                    throw new UncheckedIOException(cause.getMessage(), unreadable);
                }
            }
            throw SparkFailures.explain(failure);
        }
    }
}
