package io.mxbridge.dl4j.internal.embedding;

import io.mxbridge.dl4j.internal.network.NetworkAdapter;
import io.mxbridge.table.EmbeddingTable;
import java.util.List;
import java.util.stream.Stream;
import org.nd4j.linalg.api.ndarray.INDArray;

/** Overwrites a network's parameters, slots, tables and counts with those of another of the same build. */
public final class NetworkRestore {
    private NetworkRestore() {}

    /** Says whether the two fit. Either way, it closes the tables of {@code saved}. */
    public static boolean into(NetworkAdapter network, NetworkAdapter saved) {
        List<EmbeddingTable> sources = tables(saved);
        if (saved.isGraph() != network.isGraph() || !layout(saved).equals(layout(network))) {
            sources.forEach(EmbeddingTable::close);
            return false;
        }
        List<EmbeddingTable> targets = tables(network);
        for (int at = 0; at < targets.size(); at++) {
            targets.get(at).engine().takeOver(sources.get(at).engine());
        }
        INDArray params = network.model().params();
        params.assign(saved.model().params().reshape(params.shape()));
        INDArray slots = network.updater().getStateViewArray();
        if (slots != null) {
            slots.assign(saved.updater().getStateViewArray().reshape(slots.shape()));
        }
        network.setIteration(saved.iteration());
        network.setEpoch(saved.epoch());
        return true;
    }

    private static List<EmbeddingTable> tables(NetworkAdapter network) {
        return HashEmbedding.in(network).stream()
                .map(HashEmbedding::table)
                .distinct()
                .toList();
    }

    /** Where each variable and its slots lie, and what each table is. A changed learning rate leaves this the same. */
    private static List<?> layout(NetworkAdapter network) {
        Stream<?> blocks = network.updater().getUpdaterBlocks().stream()
                .map(block -> List.of(
                        block.getGradientUpdater().getConfig().getClass(),
                        block.getLayersAndVariablesInBlock().stream()
                                .map(variable -> variable.getParamName() + "@" + variable.getParamOffsetEnd())
                                .toList()));
        Stream<?> tables = HashEmbedding.in(network).stream()
                .map(layer -> List.of(
                        layer.table().name(),
                        layer.table().dim(),
                        layer.table().optimizer().getClass(),
                        layer.table().optimizer().slotNames(),
                        HashLayers.spec(layer.layerConf())));
        return Stream.concat(blocks, tables).toList();
    }
}
