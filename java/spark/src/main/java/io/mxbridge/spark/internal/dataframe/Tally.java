package io.mxbridge.spark.internal.dataframe;

import io.mxbridge.model.internal.cell.WeightReader;
import java.io.Serializable;
import java.util.BitSet;
import java.util.Iterator;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;

/** What the rows of one partition, or of several in order, add up to. It stops at a row that it cannot read. */
final class Tally implements Serializable {
    private static final long serialVersionUID = 1L;

    final LabelCounts classes = new LabelCounts();
    final NumberSummary labels = new NumberSummary();
    /** Those above 0, since a row that weighs nothing is as good as absent. */
    final NumberSummary weights = new NumberSummary();
    /** The columns that must hold numbers, and have shown none. */
    final BitSet empty;

    long rows;
    /** What is wrong with the row after the {@link #rows}, or null. */
    String refusal;

    Tally(BitSet numeric) {
        empty = (BitSet) numeric.clone();
    }

    /**
     * Adds a partition.
     *
     * @param label the place of the label's column, after which is the weight's if there is one
     */
    Tally add(Iterator<InternalRow> partition, StructType types, int label, boolean classify) {
        ValueReader[] readers = ValueReader.allOf(types);
        int[] numeric = empty.stream().toArray();
        while (refusal == null && partition.hasNext()) {
            InternalRow row = partition.next();
            try {
                double weight = 1;
                if (readers.length > label + 1) {
                    weight = readers[label + 1].number(row, label + 1);
                    WeightReader.check(types.fields()[label + 1].name(), weight, 0);
                }
                for (int at : numeric) {
                    if (!Double.isNaN(readers[at].number(row, at))) {
                        empty.clear(at);
                    }
                }
                if (classify) {
                    classes.add(readers[label].value(row, label), 1, weight);
                } else {
                    labels.add(readers[label].number(row, label), weight);
                }
                weights.add(weight, weight > 0 ? 1 : 0);
                rows++;
            } catch (IllegalArgumentException unreadable) {
                refusal = unreadable.getMessage();
            }
        }
        return this;
    }

    /** Adds the rows that follow these. */
    void add(Tally next) {
        if (refusal == null) {
            classes.add(next.classes);
            labels.add(next.labels);
            weights.add(next.weights);
            empty.and(next.empty);
            rows += next.rows;
            refusal = next.refusal;
        }
    }
}
