package io.mxbridge.internal.memory;

import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.memory.pointers.PagedPointer;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/**
 * Memory that never moves, in an ND4J workspace of its own. Its contents are arbitrary at first.
 *
 * <p>The workspace is never entered, because entering resets it, and never registered, because closing a DL4J network
 * destroys every workspace that is registered on its thread.
 */
public final class WorkspaceBlock implements AutoCloseable {
    private final MemoryWorkspace workspace;
    private final long address;
    private final long bytes;

    /** Allocates {@code bytes} bytes that start on a cache line. */
    public WorkspaceBlock(long bytes) {
        if (!Device.isCpu()) {
            throw new IllegalStateException("mxbridge needs ND4J's CPU backend: depend on org.nd4j:nd4j-native");
        }
        long alignment = HugePages.alignment(bytes);
        long padded = Memory.alignUp(bytes, Memory.LINE) + alignment;
        this.workspace = new UnclearedWorkspace(padded);
        long start = workspace.alloc(padded, DataType.INT8, false).address();
        this.address = Memory.alignUp(start, alignment);
        HugePages.discard(start, padded); // it may lie on small pages that were used before
        HugePages.advise(address, bytes);
        this.bytes = bytes;
    }

    public long address() {
        return address;
    }

    public long bytes() {
        return bytes;
    }

    public MemoryWorkspace workspace() {
        return workspace;
    }

    /** Views the block as a vector, which must not be used after {@link #close}. */
    public INDArray asVector(DataType type) {
        long length = bytes / type.width();
        PagedPointer pointer = new PagedPointer(new PagedPointer(address), length);
        return NdArrays.detached(() -> Nd4j.create(Nd4j.createBuffer(pointer, length, type), new long[] {length}));
    }

    /** Must be called at most once. */
    @Override
    public void close() {
        HugePages.discard(address, bytes);
        workspace.destroyWorkspace(true);
    }
}
