package io.mxbridge.table;

import io.mxbridge.internal.Internal;
import io.mxbridge.internal.Ranges;
import io.mxbridge.internal.export.ExportedFeature;
import io.mxbridge.internal.table.GroupEngine;
import io.mxbridge.internal.table.TableEngine;
import io.mxbridge.internal.table.batch.Feature;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.nd4j.linalg.api.ndarray.INDArray;

/**
 * Named features over some tables, all looked up or updated in one call.
 *
 * <pre>{@code
 * TableGroup group = TableGroup.builder()
 *         .feature("item", items)
 *         .feature("history", items, Combiner.MEAN)
 *         .build();
 * try (Addresses batch = group.addresses(Map.of("item", JaggedArray.of(ids), "history", JaggedArray.of(seen, offsets)))) {
 *     INDArray rows = group.lookupConcatenated(batch, true);
 *     group.applyGradients(batch, gradientOf(rows));
 * }
 * }</pre>
 *
 * <p>Any thread may call any method, and a call is atomic over all the tables: one that is refused changes none of them.
 * The tables remain their owner's, who may also use them alone or in other groups, and closes them.
 */
public final class TableGroup {
    private final List<FeatureSpec> features;
    private final List<TableEngine> members;
    private final GroupEngine engine;

    private TableGroup(Builder builder) {
        features = List.copyOf(builder.features.values());
        members = List.copyOf(builder.tables.keySet());
        engine = new GroupEngine(members);
    }

    /** Starts a group with no features. */
    public static Builder builder() {
        return new Builder();
    }

    /** The group's operations on raw memory. */
    @Internal
    public GroupEngine engine() {
        return engine;
    }

    /** One of the features, by its number, in raw memory whose size the caller vouches for. */
    @Internal
    public Feature feature(int number, long keys, long size, long offsets, int offsetBytes, long rows, long weights) {
        FeatureSpec spec = features.get(number);
        return new Feature(spec.name(), spec.table(), keys, size, spec.combiner(), offsets, offsetBytes, rows, weights);
    }

    /** The features as an export has them. Each table is passed to {@code tables} once, under its first feature's name. */
    @Internal
    public List<ExportedFeature> describeFeatures(BiConsumer<String, TableEngine> tables) {
        List<String> names = new ArrayList<>();
        List<ExportedFeature> described = new ArrayList<>();
        for (FeatureSpec feature : features) {
            if (feature.table() == names.size()) {
                names.add(feature.name());
                tables.accept(feature.name(), members.get(feature.table()));
            }
            described.add(new ExportedFeature(feature.name(), names.get(feature.table()), feature.combiner()));
        }
        return described;
    }

    /** Copies, checks and de-duplicates a batch that has every feature. This changes nothing, and others are ignored. */
    public Addresses addresses(Map<String, JaggedArray> batch) {
        return Addresses.of(engine, features, byName(batch, "the batch"));
    }

    /**
     * Returns each feature's rows, in the group's order: for a plain one in the shape of its keys and one more axis, and
     * otherwise one for each bag. Training counts the keys, and inserts those that are admitted.
     *
     * @throws TableFullException with no table changed
     */
    public Map<String, INDArray> lookup(Addresses batch, boolean train) {
        List<INDArray> rows = batch.lookup(engine, train);
        Map<String, INDArray> named = new LinkedHashMap<>();
        for (int at = 0; at < rows.size(); at++) {
            named.put(features.get(at).name(), rows.get(at));
        }
        return named;
    }

    /** As {@link #lookup}, side by side in one {@code [examples, Σ dim]} matrix. An example has one key or bag of each. */
    public INDArray lookupConcatenated(Addresses batch, boolean train) {
        return batch.lookupConcatenated(engine, train);
    }

    /**
     * Takes one step of each table, from the gradients of what {@link #lookup} returned. Those of a key are summed
     * first, over all the features that share its table.
     *
     * @throws TableFullException with no table changed
     * @throws DivergenceException if a result was not finite, and was held back. Every table has taken its step
     */
    public void applyGradients(Addresses batch, Map<String, INDArray> gradients) {
        batch.applyGradients(engine, byName(gradients, "grads"));
    }

    /** The same from the gradient of what {@link #lookupConcatenated} returned. */
    public void applyGradients(Addresses batch, INDArray gradients) {
        batch.applyConcatenated(engine, gradients);
    }

    private static <T> Function<String, T> byName(Map<String, T> given, String what) {
        return name -> {
            T value = given.get(name);
            if (value == null) {
                throw new IllegalArgumentException(what + " must have feature '" + name + "', got " + given.keySet());
            }
            return value;
        };
    }

    /** Builds a {@link TableGroup}. Features keep the order in which they are added, and may share a table. */
    public static final class Builder {
        private final Map<String, FeatureSpec> features = new LinkedHashMap<>();
        private final Map<TableEngine, Integer> tables = new LinkedHashMap<>();

        private Builder() {}

        /** Adds a plain feature, which reads a row for each key. Its name has 1 to 255 characters. */
        public Builder feature(String name, EmbeddingTable table) {
            return add(name, table, null);
        }

        /** Adds a feature of bags, which reads one combined row for each. */
        public Builder feature(String name, EmbeddingTable table, Combiner combiner) {
            return add(name, table, Objects.requireNonNull(combiner, "combiner"));
        }

        /** Creates the group, which needs at least one feature. */
        public TableGroup build() {
            if (features.isEmpty()) {
                throw new IllegalArgumentException("a group needs at least one feature");
            }
            return new TableGroup(this);
        }

        private Builder add(String name, EmbeddingTable table, Combiner combiner) {
            if (features.containsKey(Ranges.text("a feature's name", name, 255))) {
                throw new IllegalArgumentException("the group already has a feature '" + name + "'");
            }
            int place = tables.computeIfAbsent(table.engine(), engine -> tables.size());
            features.put(name, new FeatureSpec(name, place, combiner));
            return this;
        }
    }
}
