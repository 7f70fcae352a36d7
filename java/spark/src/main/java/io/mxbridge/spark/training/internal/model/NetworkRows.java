package io.mxbridge.spark.training.internal.model;

import io.mxbridge.dl4j.internal.data.NetworkPort;
import io.mxbridge.dl4j.internal.network.NetworkAdapter;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.spark.sql.Row;
import org.deeplearning4j.nn.api.Model;
import org.nd4j.linalg.api.buffer.DataType;

/** Reads a network's examples from the rows of a data frame, whose columns are those of each port in turn. */
public final class NetworkRows implements Serializable {
    private static final long serialVersionUID = 1L;

    private final NetworkPort[] ports;
    private final int[] columns;
    private final int inputs;
    private final DataType type;

    /** @param columns how many each port has */
    public NetworkRows(Model model, int[] columns) {
        NetworkAdapter network = NetworkAdapter.of(model);
        this.ports = NetworkPort.of(network).toArray(NetworkPort[]::new);
        this.columns = columns.clone();
        inputs = network.inputs().size();
        type = model.params().dataType();
    }

    /** Each cell is a long or a double, as its port wants it, or an array of those. */
    public NetworkExample read(Row row) {
        HeapArray[] arrays = new HeapArray[2 * ports.length];
        for (int port = 0, column = 0; port < ports.length; port++) {
            List<Number> values = new ArrayList<>();
            boolean lists = false;
            for (int end = column + columns[port]; column < end; column++) {
                boolean single = row.isNullAt(column) || row.get(column) instanceof Number;
                values.addAll(single ? Collections.singletonList((Number) row.get(column)) : row.getList(column));
                lists |= !single;
            }
            if (values.contains(null)) {
                throw refusal(ports[port], "has a null: drop or fill the nulls first");
            }
            if (ports[port].role().equals("sequence") || ports[port].role().equals("bag")) {
                int length = Math.max(1, values.size());
                arrays[port] = HeapArray.row(DataType.INT64, values).padded(length);
                arrays[ports.length + port] = HeapArray.row(type, Collections.nCopies(values.size(), 1))
                        .padded(length);
            } else {
                arrays[port] = fixed(ports[port], values, lists);
            }
        }
        return new NetworkExample(inputs, arrays);
    }

    private HeapArray fixed(NetworkPort port, List<Number> values, boolean lists) {
        if (values.isEmpty()) {
            throw refusal(port, "has an empty array");
        }
        if (port.role().equals("keys")) {
            return HeapArray.row(DataType.INT64, values);
        }
        boolean oneHot = port.role().equals("labels") && port.bound() > 1 && values.size() == 1 && !lists;
        boolean numbered = oneHot || port.bound() > 0 && !port.role().equals("labels");
        for (Number value : values) {
            double number = value.doubleValue();
            if (numbered && !(number >= 0 && number < port.bound() && number % 1 == 0)) {
                throw refusal(port, "must be whole numbers from 0 to " + (port.bound() - 1) + ", got " + value);
            }
            if (!Double.isFinite(type == DataType.FLOAT ? value.floatValue() : number)) {
                throw refusal(port, "must be finite, got " + value);
            }
        }
        if (oneHot) {
            List<Number> classes = new ArrayList<>(Collections.nCopies((int) port.bound(), 0));
            classes.set(values.get(0).intValue(), 1);
            return HeapArray.row(type, classes);
        }
        return HeapArray.row(port.role().equals("indices") ? DataType.INT64 : type, values);
    }

    private static IllegalArgumentException refusal(NetworkPort port, String reason) {
        return new IllegalArgumentException("the data for '" + port.name() + "' " + reason);
    }
}
