package io.mxbridge.dl4j.internal.embedding;

import io.mxbridge.dl4j.internal.network.CallStack;
import io.mxbridge.table.EmbeddingTable;
import java.util.Arrays;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/**
 * Decides which table a hash layer starts with.
 *
 * <p>DL4J derives one network from another by cloning its configuration and copying its parameters. A table is not a
 * parameter, so each layer's configuration holds one of these, which points to the table that was last built on it.
 * Cloning passes on only that pointer. The rows are copied once a network is built on the clone.
 */
final class TableLineage {
    private static final int ROWS_AT_ONCE = 4096;

    private EmbeddingTable table;
    private boolean given;
    private boolean instantiated;
    /** Several networks were built on the very same configuration, so there is no telling whose clone this is. */
    private boolean ambiguous;

    TableLineage forClone() {
        TableLineage clone = new TableLineage();
        clone.table = table;
        clone.ambiguous = ambiguous;
        return clone;
    }

    /** Makes the next layer take over this table. */
    void give(EmbeddingTable loaded) {
        table = loaded;
        given = true;
    }

    /** The table of a layer that is being created, in a network that draws new parameters or is handed them. */
    EmbeddingTable next(EmbeddingTable.Builder empty, boolean newParameters, String label) {
        if (!given) {
            table = derive(empty, newParameters, label);
        }
        return settle();
    }

    /** Notes that a layer is being created on the table that another of its network has opened. */
    void join(EmbeddingTable shared) {
        if (table != null && table != shared && shared.size() == 0 && CallStack.isInTransferLearning()) {
            withWeightsOf(table, shared); // the other layer is new, and so brought no rows
        }
        table = shared;
        settle();
    }

    private EmbeddingTable settle() {
        ambiguous = instantiated;
        instantiated = true;
        given = false;
        return table;
    }

    private EmbeddingTable derive(EmbeddingTable.Builder empty, boolean newParameters, String label) {
        if (table == null && CallStack.isInParallelInference()) {
            throw new IllegalStateException(label + " would have an empty table in ParallelInference's replicas:"
                    + " use workers(1) in a mode other than INPLACE, or give each thread a MxNetworks.copy(network)");
        }
        // Both of these draw new parameters, and only afterwards overwrite them with the old network's.
        boolean transfer = CallStack.isInTransferLearning();
        if (newParameters && (table == null || !transfer && !CallStack.isInConversionToGraph())) {
            return empty.build();
        }
        if (table == null) {
            throw new IllegalStateException(label + " has no table. ModelSerializer and convertDataType do not"
                    + " keep one: use MxNetworks.save and MxNetworks.load. If this network is new, it lacks a layer with"
                    + " parameters, without which DL4J fits nothing");
        }
        if (ambiguous) {
            throw new IllegalStateException(label + " is in a configuration that several networks share, so DL4J"
                    + " cannot tell whose table to copy: start from MxNetworks.copy(network)");
        }
        if (CallStack
                .isInTransferLearningHelper()) { // it trains a part of the network, and copies back only parameters
            return table;
        }
        return transfer ? withWeightsOf(table, empty.build()) : table.copy();
    }

    /** Transfer learning keeps the weights and starts the optimizer afresh. A resized layer keeps nothing. */
    private static EmbeddingTable withWeightsOf(EmbeddingTable source, EmbeddingTable target) {
        long[] keys = source.dim() == target.dim() && source.size() > 0
                ? source.keys().data().asLong()
                : new long[0];
        for (int from = 0; from < keys.length; from += ROWS_AT_ONCE) {
            long[] some = Arrays.copyOfRange(keys, from, Math.min(keys.length, from + ROWS_AT_ONCE));
            try (INDArray ids = Nd4j.createFromArray(some);
                    INDArray rows = source.lookup(ids, false)) {
                target.assign(ids, rows);
            }
        }
        return target;
    }
}
