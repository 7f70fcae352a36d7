package io.mxbridge.optim;

import io.mxbridge.internal.kernel.ArrayKernel;
import io.mxbridge.internal.kernel.Rule;
import java.util.ArrayList;
import java.util.List;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.indexing.NDArrayIndex;

/**
 * One step of a dense updater through the {@link ArrayKernel}. Slices are ND4J's views, where on the host they are
 * addresses.
 *
 * @param order in which the slots lie
 */
record ArrayUpdate(MxOptimizer config, Rule rule, List<INDArray> slots, char order) {
    /** Steps the slots, and returns the update in a new array of the gradient's shape. */
    INDArray of(INDArray gradient, List<WeightHandoff.Slice> slices) {
        ArrayKernel kernel = new ArrayKernel(gradient.dataType());
        INDArray update = flat(gradient).dup();
        for (WeightHandoff.Slice slice : slices) {
            RowMask rows = (RowMask) slice.rows();
            INDArray g = part(update, slice.offset(), slice.length(), rows);
            INDArray w = config.needsWeights() ? part(flat(slice.weights()), 0, slice.length(), rows) : null;
            List<INDArray> state = new ArrayList<>();
            for (int slot = 0; slot < slots.size(); slot++) {
                long length = config.isRowwise(slot) ? rows.column().length() : slice.length();
                state.add(part(flat(slots.get(slot)), slice.offset(), length, rows));
            }
            ArrayKernel.Result next = kernel.apply(rule, w, g, state);
            g.assign(rows == null ? next.update() : next.update().muliColumnVector(rows.column()));
            for (int slot = 0; slot < state.size(); slot++) {
                INDArray values = next.slots().get(slot);
                state.get(slot).assign(rows == null ? values : rows.choose(values, state.get(slot)));
            }
        }
        return update.reshape(order, gradient.shape());
    }

    /** A view where the values lie side by side in the slots' order, as the slots' own do. */
    private INDArray flat(INDArray array) {
        return array.reshape(order, new long[] {array.length()});
    }

    private static INDArray part(INDArray flat, long offset, long length, RowMask rows) {
        INDArray values = length == flat.length() ? flat : flat.get(NDArrayIndex.interval(offset, offset + length));
        return rows == null ? values : rows.matrix(values);
    }
}
