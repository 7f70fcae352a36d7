package io.mxbridge.dl4j;

import static io.mxbridge.dl4j.Nets.dense;
import static io.mxbridge.dl4j.Nets.fit;
import static io.mxbridge.dl4j.Nets.ftrl;
import static io.mxbridge.dl4j.Nets.hash;
import static io.mxbridge.dl4j.Nets.hashLayers;
import static io.mxbridge.dl4j.Nets.idBatch;
import static io.mxbridge.dl4j.Nets.output;
import static io.mxbridge.dl4j.Nets.settings;
import static io.mxbridge.dl4j.Nets.stack;
import static io.mxbridge.dl4j.Nets.table;
import static io.mxbridge.dl4j.Nets.twoLayers;
import static io.mxbridge.dl4j.Nets.weights;
import static org.assertj.core.api.Assertions.assertThat;

import io.mxbridge.optim.MxLazyAdam;
import java.lang.ref.Reference;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.deeplearning4j.nn.conf.WorkspaceMode;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.junit.jupiter.api.Test;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.memory.deallocation.DeallocatorService;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;

class WorkspaceTest {
    @Test
    void aThousandFitsGiveTheSameBitsAndFlatMemoryWithWorkspacesOnOrOff() throws ReflectiveOperationException {
        List<double[]> results = new ArrayList<>();
        for (WorkspaceMode mode : new WorkspaceMode[] {WorkspaceMode.ENABLED, WorkspaceMode.NONE}) {
            MultiLayerNetwork net = stack(
                    settings(new MxLazyAdam(0.01)).trainingWorkspaceMode(mode).inferenceWorkspaceMode(mode),
                    hash(2, 3).weightDecay(0.01).build(),
                    dense(6, 5).updater(ftrl()).build(),
                    output(5).build());
            List<DataSet> batches = List.of(idBatch(0), idBatch(1), idBatch(2));
            for (int step = 0; step < 200; step++) {
                net.fit(batches.get(step % 3));
            }
            long tableBytes = table(net).stats().bytes();
            long workspaceBytes = workspaceBytes();
            long buffers = liveBuffers();
            for (int step = 200; step < 1000; step++) {
                net.fit(batches.get(step % 3));
            }
            assertThat(table(net).stats().bytes()).isEqualTo(tableBytes);
            assertThat(workspaceBytes()).isEqualTo(workspaceBytes);
            assertThat(liveBuffers()).as("a leak of one a step would add 800").isLessThan(buffers + 200);
            assertThat(Nd4j.getMemoryManager().getCurrentWorkspace())
                    .matches(open -> open == null || !open.isScopeActive());
            results.add(weights(net));
        }
        assertThat(results.get(0)).isEqualTo(results.get(1));
    }

    @Test
    void closingAnotherNetworkLeavesTheTable() {
        MultiLayerNetwork net = stack(settings(ftrl()), hashLayers());
        fit(net, 0, 2);
        stack(settings(ftrl()), twoLayers()).close();
        assertThat(fit(net, 2, 4)).isEqualTo(fit(stack(settings(ftrl()), hashLayers()), 0, 4));
    }

    private static long workspaceBytes() {
        return Nd4j.getWorkspaceManager().getAllWorkspacesForCurrentThread().stream()
                .mapToLong(MemoryWorkspace::getCurrentSize)
                .sum();
    }

    /** Counts the buffers that survive a collection, so it does not wait for ND4J's thread to free the others. */
    private static long liveBuffers() throws ReflectiveOperationException {
        Field buffers = DeallocatorService.class.getDeclaredField("referenceMap");
        buffers.setAccessible(true);
        System.gc();
        return ((Map<?, ?>) buffers.get(Nd4j.getDeallocatorService()))
                .values().stream()
                        .filter(buffer -> !((Reference<?>) buffer).refersTo(null))
                        .count();
    }
}
