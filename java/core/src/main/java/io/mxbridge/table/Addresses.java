package io.mxbridge.table;

import io.mxbridge.internal.Internal;
import io.mxbridge.internal.table.GroupEngine;
import io.mxbridge.internal.table.TableEngine;
import io.mxbridge.internal.table.batch.Feature;
import io.mxbridge.internal.table.batch.JaggedBatch;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;

/**
 * A batch of keys with its de-duplication and its rows, so that a lookup and the update after it hash once.
 *
 * <p>It holds its own copy of the keys, and resolves them again if rows have come or gone, so it is never stale. Only
 * the table or the group that made it accepts it. Closing it lets them use its memory for the next batch.
 */
public final class Addresses implements AutoCloseable {
    private final JaggedBatch batch;
    private final List<FeatureSpec> features;
    /** By feature: the shape of its rows, less their last axis. */
    private final long[][] shapes;

    private final Cleaner.Cleanable release;

    /** Takes over a batch whose shapes its caller keeps. */
    @Internal
    public Addresses(JaggedBatch batch) {
        this(batch, List.of(), new long[1][0]);
    }

    private Addresses(JaggedBatch batch, List<FeatureSpec> features, long[][] shapes) {
        this.batch = batch;
        this.features = features;
        this.shapes = shapes;
        release = TableEngine.CLEANER.register(this, batch::close);
    }

    static Addresses of(GroupEngine group, List<FeatureSpec> features, Function<String, JaggedArray> byName) {
        try (Operands operands = new Operands()) {
            Feature[] read = new Feature[features.size()];
            long[][] shapes = new long[read.length][];
            for (int at = 0; at < read.length; at++) {
                JaggedArray given = byName.apply(features.get(at).name());
                read[at] = features.get(at).read(given, operands);
                shapes[at] = read[at].isPooled()
                        ? new long[] {read[at].rows()}
                        : given.keys().shape();
            }
            return new Addresses(group.batch(read), features, shapes);
        }
    }

    /** The shape of the keys. For a group it is that of its first feature's keys, or the number of its bags. */
    public long[] shape() {
        return shapes[0].clone();
    }

    /** Lends the batch out. */
    @Internal
    public void use(Consumer<JaggedBatch> action) {
        try {
            action.accept(batch);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    @Override
    public void close() {
        release.clean();
    }

    List<INDArray> lookup(GroupEngine group, boolean train) {
        group.requireOwn(batch);
        List<INDArray> rows = new ArrayList<>(features.size());
        try (Operands operands = new Operands()) {
            long[] out = new long[features.size()];
            for (int at = 0; at < out.length; at++) {
                rows.add(Operands.result(DataType.FLOAT, rowShape(group, at)));
                out[at] = operands.output(rows.get(at));
            }
            use(own -> group.lookup(own, train, group.apart(own, out)));
        }
        return rows;
    }

    INDArray lookupConcatenated(GroupEngine group, boolean train) {
        INDArray matrix = Operands.result(DataType.FLOAT, matrixShape(group));
        try (Operands operands = new Operands()) {
            use(own -> group.lookup(own, train, group.concatenated(own, operands.output(matrix))));
        }
        return matrix;
    }

    void applyGradients(GroupEngine group, Function<String, INDArray> byName) {
        group.requireOwn(batch);
        try (Operands operands = new Operands()) {
            long[] gradients = new long[features.size()];
            for (int at = 0; at < gradients.length; at++) {
                FeatureSpec feature = features.get(at);
                gradients[at] =
                        operands.floats(byName.apply(feature.name()), feature.describe("grads"), rowShape(group, at));
            }
            use(own -> group.applyGradients(own, group.apart(own, gradients)));
        }
    }

    void applyConcatenated(GroupEngine group, INDArray gradients) {
        try (Operands operands = new Operands()) {
            long matrix = operands.floats(gradients, "grads", matrixShape(group));
            use(own -> group.applyGradients(own, group.concatenated(own, matrix)));
        }
    }

    private long[] rowShape(GroupEngine group, int feature) {
        return Operands.withDim(shapes[feature], group.dim(features.get(feature).table()));
    }

    private long[] matrixShape(GroupEngine group) {
        group.requireOwn(batch);
        long examples = shapes[0].length == 0 ? 1 : shapes[0][0];
        long width = 0;
        for (int at = 0; at < shapes.length; at++) {
            if (batch.feature(at).rows() != examples || shapes[at].length == 0 || shapes[at][0] != examples) {
                throw new IllegalArgumentException("one matrix needs one key or bag of each feature for each of the "
                        + examples + " examples, but feature '"
                        + features.get(at).name() + "' has the shape "
                        + Arrays.toString(shapes[at]));
            }
            width += group.dim(features.get(at).table());
        }
        return new long[] {examples, width};
    }
}
