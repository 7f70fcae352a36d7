package io.mxbridge.internal.memory;

import java.util.concurrent.atomic.AtomicLong;
import org.nd4j.linalg.api.memory.AllocationsTracker;
import org.nd4j.linalg.api.memory.Deallocator;
import org.nd4j.linalg.api.memory.abstracts.Nd4jWorkspace;
import org.nd4j.linalg.api.memory.conf.WorkspaceConfiguration;
import org.nd4j.linalg.api.memory.enums.AllocationKind;
import org.nd4j.linalg.api.memory.enums.AllocationPolicy;
import org.nd4j.linalg.api.memory.enums.LearningPolicy;
import org.nd4j.linalg.api.memory.enums.MemoryKind;
import org.nd4j.linalg.api.memory.enums.SpillPolicy;
import org.nd4j.linalg.api.memory.pointers.PagedPointer;

/**
 * An ND4J workspace of a fixed size, whose memory is not cleared.
 *
 * <p>The CPU backend's own clears it all at once, and so faults in every small page before huge ones can be asked for.
 * That takes a fifth of the time in which a table fills, and stalls the batch that it falls on.
 */
final class UnclearedWorkspace extends Nd4jWorkspace {
    private static final AtomicLong CREATED = new AtomicLong();

    UnclearedWorkspace(long bytes) {
        super(
                WorkspaceConfiguration.builder()
                        .initialSize(bytes)
                        .policyAllocation(AllocationPolicy.STRICT)
                        .policyLearning(LearningPolicy.NONE)
                        .policySpill(SpillPolicy.FAIL)
                        .build(),
                "mxbridge-" + CREATED.incrementAndGet());
    }

    @Override
    protected void init() {
        long bytes = currentSize.get();
        try {
            workspace.setHostPointer(
                    new PagedPointer(memoryManager.allocate(bytes + SAFETY_OFFSET, MemoryKind.HOST, false)));
        } catch (RuntimeException badAlloc) { // C++'s exception, as JavaCPP passes it on
            throw new OutOfMemoryError("the system refused " + bytes + " more bytes");
        }
        isInit.set(true);
        AllocationsTracker.getInstance().markAllocated(AllocationKind.WORKSPACE, 0, bytes);
    }

    @Override
    public void destroyWorkspace(boolean extended) {
        AllocationsTracker.getInstance().markReleased(AllocationKind.WORKSPACE, 0, currentSize.getAndSet(0));
        memoryManager.release(workspace.getHostPointer(), MemoryKind.HOST);
        workspace.setHostPointer(null);
    }

    @Override
    public long getPrimaryOffset() {
        return getHostOffset();
    }

    @Override
    public String getUniqueId() {
        return getId();
    }

    @Override
    public int targetDevice() {
        return 0;
    }

    /** Its owner destroys it, so ND4J's collector has nothing to do. */
    @Override
    public Deallocator deallocator() {
        return () -> {};
    }

    // It never spills, pins or cycles.

    @Override
    protected void clearPinnedAllocations(boolean extended) {}

    @Override
    protected void clearExternalAllocations() {}

    @Override
    protected void resetWorkspace() {}
}
