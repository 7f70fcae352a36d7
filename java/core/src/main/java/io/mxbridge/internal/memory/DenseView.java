package io.mxbridge.internal.memory;

import java.lang.ref.Reference;
import org.nd4j.linalg.api.ndarray.INDArray;

/** An array's values side by side at an address: its own memory where its strides allow, and otherwise a copy. */
public final class DenseView implements AutoCloseable {
    private final INDArray array;
    private final INDArray dense;
    private final boolean written;
    private final long address;

    private DenseView(INDArray array, String name, char order, boolean written) {
        this.array = NdArrays.requireLive(array, name);
        this.dense = NdArrays.isDense(array, order) ? array : array.dup(order);
        this.written = written;
        this.address = NdArrays.address(dense, name);
    }

    /** Opens a view that is only read. */
    public static DenseView reading(INDArray array, String name, char order) {
        return new DenseView(array, name, order, false);
    }

    /** Opens a view whose changes reach the array by the time it is closed. */
    public static DenseView writing(INDArray array, String name, char order) {
        return new DenseView(array, name, order, true);
    }

    public long address() {
        return address;
    }

    @Override
    public void close() {
        if (written && dense != array) {
            array.assign(dense);
        }
        Reference.reachabilityFence(dense);
    }
}
