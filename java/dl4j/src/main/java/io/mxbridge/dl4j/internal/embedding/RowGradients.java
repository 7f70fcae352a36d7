package io.mxbridge.dl4j.internal.embedding;

import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.memory.NdArrays;
import java.lang.ref.Reference;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;

/** Turns DL4J's gradients, which mostly lie column by column, into rows. ND4J's own copy takes many times as long. */
final class RowGradients {
    private RowGradients() {}

    /** Writes an array's values in 'c' order as float32, each divided in the array's own precision. */
    static void write(INDArray gradient, long divisor, long out) {
        boolean wide = gradient.dataType() == DataType.DOUBLE;
        INDArray values = wide ? gradient : gradient.castTo(DataType.FLOAT);
        long[] shape = values.shape();
        long[] strides = values.stride();
        int last = shape.length - 1;
        long width = values.dataType().width();
        long first = NdArrays.address(values, "the gradient");
        for (long line = 0; line < values.length() / shape[last]; line++) {
            long from = first;
            long rest = line;
            for (int axis = last - 1; axis >= 0; rest /= shape[axis--]) {
                from += rest % shape[axis] * strides[axis] * width;
            }
            divide(from, strides[last] * width, shape[last], wide, divisor, out + line * shape[last] * Float.BYTES);
        }
        Reference.reachabilityFence(values);
    }

    private static void divide(long from, long stride, long count, boolean wide, long divisor, long to) {
        for (long at = 0; at < count; at++) {
            long value = from + at * stride;
            Memory.putFloat(
                    to + at * Float.BYTES,
                    wide ? (float) (Memory.getDouble(value) / divisor) : Memory.getFloat(value) / divisor);
        }
    }
}
