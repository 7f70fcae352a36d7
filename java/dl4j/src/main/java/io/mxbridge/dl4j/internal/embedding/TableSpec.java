package io.mxbridge.dl4j.internal.embedding;

import io.mxbridge.dl4j.internal.network.CallStack;
import io.mxbridge.optim.MxOptimizer;
import io.mxbridge.table.EmbeddingTable;
import io.mxbridge.table.Initializer;
import java.io.NotSerializableException;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.nd4j.shade.jackson.annotation.JsonInclude;
import org.nd4j.shade.jackson.annotation.JsonInclude.Include;
import org.nd4j.shade.jackson.annotation.JsonProperty;

/** What a hash layer's configuration says of its table. The fields are part of the layer's JSON, and null if unset. */
@JsonInclude(Include.NON_NULL)
public final class TableSpec implements Serializable {
    private static final long serialVersionUID = 1L;

    public String table;
    public Initializer rowInitializer = Initializer.normal(0, 0.01);
    public int accessThreshold = 1;
    public long[] paddingKeys = {};
    public Long maxBytes;
    public Long maxRows;
    public Long idleSteps;

    transient TableLineage lineage = new TableLineage();

    /** For a clone of the layer. */
    public TableSpec copy() {
        TableSpec copy = new TableSpec();
        copy.table = table;
        copy.rowInitializer = rowInitializer;
        copy.accessThreshold = accessThreshold;
        copy.paddingKeys = paddingKeys;
        copy.maxBytes = maxBytes;
        copy.maxRows = maxRows;
        copy.idleSteps = idleSteps;
        copy.lineage = lineage.forClone();
        return copy;
    }

    /** Makes the next layer that is created on this take over a table. */
    public void give(EmbeddingTable loaded) {
        lineage.give(loaded);
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof TableSpec that && settings().equals(that.settings());
    }

    @Override
    public int hashCode() {
        return settings().hashCode();
    }

    EmbeddingTable.Builder builder(int dim, MxOptimizer optimizer) {
        EmbeddingTable.Builder builder = EmbeddingTable.builder(dim, optimizer)
                .initializer(rowInitializer)
                .accessThreshold(accessThreshold)
                .paddingKeys(paddingKeys);
        Optional.ofNullable(maxBytes).ifPresent(builder::maxBytes);
        Optional.ofNullable(maxRows).ifPresent(builder::maxRows);
        Optional.ofNullable(idleSteps).ifPresent(builder::idleSteps);
        return builder;
    }

    /** By the names of the builders' methods. */
    Map<String, Object> settings() {
        Map<String, Object> settings = new LinkedHashMap<>();
        settings.put("table", table);
        settings.put("initializer", rowInitializer);
        settings.put("accessThreshold", accessThreshold);
        settings.put("paddingKeys", Arrays.stream(paddingKeys).sorted().boxed().toList());
        settings.put("maxBytes", maxBytes);
        settings.put("maxRows", maxRows);
        settings.put("idleSteps", idleSteps);
        return settings;
    }

    /** Writing the JSON is all that a layer hears of {@code ModelSerializer}. */
    @JsonProperty("table")
    private String storedTable() {
        if (CallStack.isInModelSerializer()) {
            throw new IllegalStateException("DL4J's own saving would lose the tables of hash layers: use"
                    + " MxNetworks.save, MxModelSaver for early stopping, or MxCheckpointListener");
        }
        return table;
    }

    /** DL4J's Spark training ships configurations this way, and would average everything but the tables. */
    private void writeObject(ObjectOutputStream out) throws NotSerializableException {
        throw new NotSerializableException("a hash layer cannot be sent to another process, where its table would be"
                + " missing from averaging: train it with mxbridge's SparkTraining");
    }
}
