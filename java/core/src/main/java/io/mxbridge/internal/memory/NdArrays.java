package io.mxbridge.internal.memory;

import java.util.function.Supplier;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** The memory behind an {@link INDArray}. */
public final class NdArrays {
    private NdArrays() {}

    /**
     * Where an array's first value lies. The caller keeps the array reachable for as long as it uses the address.
     *
     * @throws IllegalArgumentException if the array's memory is gone
     */
    public static long address(INDArray array, String name) {
        requireLive(array, name);
        if (!Device.isCpu()) {
            throw new IllegalStateException(
                    name + " must be in host memory for this, so it needs ND4J's CPU backend, org.nd4j:nd4j-native");
        }
        // data().address() would be the base of a view's parent.
        return array.isEmpty() ? 0 : array.data().addressPointer().address();
    }

    /** Refuses an array that is null, closed, compressed, or left over from a workspace's earlier cycle. */
    public static INDArray requireLive(INDArray array, String name) {
        if (array == null || array.wasClosed() || array.isCompressed()) {
            throw new IllegalArgumentException(name + " must be an open, uncompressed array");
        }
        if (array.isAttached() && !array.isEmpty()) {
            MemoryWorkspace owner = array.data().getParentWorkspace();
            boolean scoped = owner.getWorkspaceType() == MemoryWorkspace.Type.SCOPED;
            if (scoped
                    && (!owner.isScopeActive()
                            || owner.getGenerationId() != array.data().getGenerationId())) {
                throw new IllegalArgumentException(
                        name + " is from a closed cycle of workspace " + owner.getId() + ": detach() it in time");
            }
        }
        return array;
    }

    /** Whether the values lie side by side in this order, {@code 'c'} or {@code 'f'}. */
    public static boolean isDense(INDArray array, char order) {
        if (array.isEmpty()) {
            return true;
        }
        long[] shape = array.shape();
        long[] strides = array.stride();
        long expected = 1;
        for (int i = 0; i < shape.length; i++) {
            int axis = order == 'c' ? shape.length - 1 - i : i;
            if (shape[axis] != 1 && strides[axis] != expected) {
                return false;
            }
            expected *= shape[axis];
        }
        return true;
    }

    /** Creates something outside whatever workspace is open, so that it outlasts that workspace's cycle. */
    public static <T> T detached(Supplier<T> creation) {
        MemoryWorkspace outside = Nd4j.getMemoryManager().scopeOutOfWorkspaces();
        try {
            return creation.get();
        } finally {
            outside.close();
        }
    }
}
