package io.mxbridge.dl4j;

import io.mxbridge.dl4j.internal.embedding.HashLayers;
import io.mxbridge.dl4j.internal.network.NetworkAdapter;
import io.mxbridge.dl4j.internal.network.Uncounted;
import io.mxbridge.internal.memory.NdArrays;
import io.mxbridge.table.EmbeddingTable;
import java.util.HashMap;
import java.util.Map;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.api.NeuralNetwork;
import org.nd4j.linalg.api.ndarray.INDArray;

/**
 * All that a network's training depends on, as it stands between two steps.
 *
 * @param slots the updater's state, or null if there is none
 */
record NetworkState(NetworkAdapter configuration, INDArray params, INDArray slots, Map<String, EmbeddingTable> tables) {
    /** Shares the network's slots and tables, so it holds only until the next step. */
    static NetworkState of(Model network) {
        Map<String, EmbeddingTable> tables = MxNetworks.tables(network);
        if (network.numParams() == 0) {
            throw new IllegalArgumentException("the network has no parameters");
        }
        NetworkAdapter adapter = NetworkAdapter.of(network);
        Uncounted uncounted = Uncounted.in(adapter);
        return NdArrays.detached(() -> {
            NetworkAdapter configuration = adapter.copyConfiguration();
            INDArray params = network.params().dup();
            if (uncounted == Uncounted.STEP) {
                // Finish the step early. DL4J will constrain again, so it gets the unconstrained parameters back;
                // a table's step is taken only once.
                configuration.setIteration(configuration.iteration() + 1);
                network.applyConstraints(configuration.iteration(), configuration.epoch());
                INDArray constrained = network.params().dup();
                network.params().assign(params);
                params = constrained;
            } else if (uncounted == Uncounted.EPOCH) {
                configuration.setEpoch(configuration.epoch() + 1);
            }
            return new NetworkState(configuration, params, ((NeuralNetwork) network).updaterState(), tables);
        });
    }

    NetworkState withTablesCopied() {
        Map<String, EmbeddingTable> copies = new HashMap<>(tables);
        copies.replaceAll((name, table) -> table.copy());
        return new NetworkState(configuration, params, slots, copies);
    }

    /** Creates a network that takes over everything but the slots, which it copies. */
    Model build() {
        HashLayers.in(configuration)
                .forEach(layer -> HashLayers.spec(layer).give(tables.get(HashLayers.tableName(layer))));
        return NdArrays.detached(() -> {
            Model network = configuration.build(params).model();
            if (slots != null) {
                INDArray own = ((NeuralNetwork) network).updaterState();
                own.assign(slots.reshape(own.shape()));
            }
            return network;
        });
    }
}
