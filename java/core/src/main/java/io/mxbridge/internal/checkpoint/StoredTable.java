package io.mxbridge.internal.checkpoint;

import io.mxbridge.internal.Ranges;
import io.mxbridge.internal.table.Chunk;
import io.mxbridge.internal.table.DeltaSummary;
import io.mxbridge.internal.table.Snapshot;
import io.mxbridge.internal.table.rows.Bounds;
import io.mxbridge.internal.table.rows.TableSettings;
import io.mxbridge.optim.MxAdagrad;
import io.mxbridge.optim.MxAdagradByAddress;
import io.mxbridge.optim.MxFtrl;
import io.mxbridge.optim.MxLazyAdam;
import io.mxbridge.optim.MxLazyAdamByAddress;
import io.mxbridge.optim.MxOptimizer;
import io.mxbridge.optim.MxSgd;
import io.mxbridge.optim.MxSgdByAddress;
import io.mxbridge.table.Initializer;
import io.mxbridge.table.TableStats;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * One table as a file describes it: the names and values of its metadata, and its tensors.
 *
 * @param prefix of all those names: empty for a table saved alone, and otherwise its name in the file and a slash
 * @param stats whose bytes are not stored
 * @param forgotten the pending keys ever evicted, which is stored only under {@code max_rows}
 * @param id names its keys and rows, for a delta to follow
 * @param delta null in a checkpoint. In a delta, the other components are as they stand after it
 */
public record StoredTable(
        String prefix,
        TableSettings settings,
        long step,
        TableStats stats,
        long forgotten,
        String id,
        DeltaSummary delta) {
    static final String ID = "id";

    private static final int ID_BYTES = 16;
    private static final Set<Class<?>> VERSION_1_OPTIMIZERS = Set.of(
            MxAdagrad.class,
            MxAdagradByAddress.class,
            MxFtrl.class,
            MxLazyAdam.class,
            MxLazyAdamByAddress.class,
            MxSgd.class,
            MxSgdByAddress.class);

    /** A table that is about to be written. Its id is blank until its checksums are known. */
    static StoredTable of(String prefix, Snapshot table, DeltaSummary delta) {
        String blank = "00".repeat(ID_BYTES);
        return new StoredTable(prefix, table.settings(), table.step(), table.stats(), table.forgotten(), blank, delta);
    }

    /** An id, from the file's checksums and all that its metadata says of the table. */
    static String digest(String prefix, Map<String, String> metadata) {
        Map<String, String> own = new TreeMap<>(metadata);
        own.keySet().removeIf(name -> !name.startsWith(prefix) && !name.equals(Header.TENSOR_CHECKSUMS));
        try {
            MessageDigest sha = MessageDigest.getInstance("SHA-256");
            own.forEach((name, value) -> sha.update((name + "\0" + value + "\0").getBytes(StandardCharsets.UTF_8)));
            return HexFormat.of().formatHex(sha.digest(), 0, ID_BYTES);
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("every JVM has SHA-256", e);
        }
    }

    /** Reads what {@link #describe} wrote, or throws {@link IllegalArgumentException}. */
    static StoredTable from(String prefix, Map<String, String> metadata, boolean isDelta) {
        UnaryOperator<String> text = name -> {
            if (!metadata.containsKey(prefix + name)) {
                throw new IllegalArgumentException("its metadata lacks '" + prefix + name + "'");
            }
            return metadata.get(prefix + name);
        };
        String cap = metadata.get(prefix + "max_bytes");
        TableSettings settings = new TableSettings(
                Integer.parseInt(text.apply("dim")),
                Json.read(text.apply("optimizer"), MxOptimizer.class),
                text.apply("name"),
                Json.read(text.apply("initializer"), Initializer.class),
                Long.parseLong(text.apply("seed")),
                Integer.parseInt(text.apply("access_threshold")),
                Json.read(text.apply("padding_keys"), long[].class),
                cap == null ? TableSettings.NO_CAP : Long.parseLong(cap),
                new Bounds(optional(metadata, prefix + "max_rows"), optional(metadata, prefix + "idle_steps")));
        TableStats stats = new TableStats(
                count(text, "rows"), 0, count(text, "admitted"), count(text, "evicted"), count(text, "pending"));
        Bounds bounds = settings.bounds();
        Ranges.closed("rows", stats.rows(), 0, bounds.mostRows());
        Ranges.closed("pending", stats.pending(), 0, bounds.mostPending());
        long forgotten = bounds.maxRows().isPresent() ? count(text, "pending_evicted") : 0;
        // Checkpoints from before there were deltas have no id.
        String id = isDelta || metadata.containsKey(prefix + ID) ? text.apply(ID) : digest(prefix, metadata);
        DeltaSummary delta = isDelta ? summary(text, stats, metadata.containsKey(prefix + "kept")) : null;
        return new StoredTable(prefix, settings, count(text, "step"), stats, forgotten, id, delta);
    }

    void describe(Map<String, String> metadata) {
        metadata.put(prefix + "name", settings.name());
        metadata.put(prefix + "dim", Integer.toString(settings.dim()));
        metadata.put(prefix + "optimizer", Json.write(settings.optimizer()));
        metadata.put(prefix + "initializer", Json.write(settings.initializer()));
        metadata.put(prefix + "seed", Long.toString(settings.seed()));
        metadata.put(prefix + "access_threshold", Integer.toString(settings.accessThreshold()));
        metadata.put(prefix + "padding_keys", Json.write(settings.paddingKeys()));
        if (settings.maxBytes() != TableSettings.NO_CAP) {
            metadata.put(prefix + "max_bytes", Long.toString(settings.maxBytes()));
        }
        settings.bounds().maxRows().ifPresent(rows -> {
            metadata.put(prefix + "max_rows", Long.toString(rows));
            metadata.put(prefix + "pending_evicted", Long.toString(forgotten));
        });
        settings.bounds().idleSteps().ifPresent(steps -> metadata.put(prefix + "idle_steps", Long.toString(steps)));
        metadata.put(prefix + "step", Long.toString(step));
        metadata.put(prefix + "rows", Long.toString(stats.rows()));
        metadata.put(prefix + "pending", Long.toString(stats.pending()));
        metadata.put(prefix + "admitted", Long.toString(stats.admitted()));
        metadata.put(prefix + "evicted", Long.toString(stats.evicted()));
        metadata.put(prefix + ID, id);
        if (delta != null) {
            metadata.put(prefix + "parent", delta.parent());
            metadata.put(prefix + "parent_step", Long.toString(delta.parentStep()));
            metadata.put(prefix + "changed_rows", Long.toString(delta.rows()));
            metadata.put(prefix + "changed_pending", Long.toString(delta.pending()));
            metadata.put(prefix + listName(delta.listsKept()), Long.toString(delta.listed()));
        }
    }

    /** The oldest format that can hold the table, so that as many releases as possible read it. */
    int formatVersion() {
        boolean isPlain = VERSION_1_OPTIMIZERS.contains(settings.optimizer().getClass())
                && !settings.bounds().any();
        return isPlain || delta != null ? 1 : 2;
    }

    /** The number of rows, or else of pending keys, that are in the file. */
    long keys(boolean admitted) {
        if (delta != null) {
            return admitted ? delta.rows() : delta.pending();
        }
        return admitted ? stats.rows() : stats.pending();
    }

    List<TensorInfo> tensors() {
        List<TensorInfo> tensors = tensors(true);
        tensors.addAll(tensors(false));
        if (delta != null) {
            tensors.add(listedKeys());
        }
        return tensors;
    }

    /** A delta's keys that were removed, or else kept. */
    TensorInfo listedKeys() {
        return new TensorInfo(
                prefix + listName(delta.listsKept()) + "_keys", TensorInfo.Type.I64, List.of(delta.listed()));
    }

    /** The tensors of the rows, or else of the pending keys, in the order of {@link Chunk#addresses}. */
    List<TensorInfo> tensors(boolean admitted) {
        String group = admitted ? prefix : prefix + "pending_";
        List<Long> vector = List.of(keys(admitted));
        List<TensorInfo> tensors = new ArrayList<>(List.of(
                new TensorInfo(group + "keys", TensorInfo.Type.I64, vector),
                new TensorInfo(group + "last_steps", TensorInfo.Type.I64, vector),
                new TensorInfo(group + "counts", TensorInfo.Type.I32, vector)));
        if (admitted) {
            tensors.add(matrix("weights", settings.dim()));
            for (String slot : settings.optimizer().slotNames()) {
                tensors.add(matrix("slot/" + slot, settings.slotWidth(slot)));
            }
        }
        return tensors;
    }

    private TensorInfo matrix(String name, long width) {
        return new TensorInfo(prefix + name, TensorInfo.Type.F32, List.of(keys(true), width));
    }

    private static DeltaSummary summary(UnaryOperator<String> text, TableStats after, boolean listsKept) {
        return new DeltaSummary(
                text.apply("parent"),
                count(text, "parent_step"),
                Ranges.closed("changed_rows", count(text, "changed_rows"), 0, after.rows()),
                Ranges.closed("changed_pending", count(text, "changed_pending"), 0, after.pending()),
                count(text, listName(listsKept)),
                listsKept);
    }

    private static String listName(boolean listsKept) {
        return listsKept ? "kept" : "removed";
    }

    private static OptionalLong optional(Map<String, String> metadata, String name) {
        return Stream.ofNullable(metadata.get(name)).mapToLong(Long::parseLong).findAny();
    }

    private static long count(UnaryOperator<String> text, String name) {
        return Ranges.closed(name, Long.parseLong(text.apply(name)), 0, Long.MAX_VALUE / 2);
    }
}
