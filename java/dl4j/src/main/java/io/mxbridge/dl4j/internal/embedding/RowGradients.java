package io.mxbridge.dl4j.internal.embedding;

import io.mxbridge.internal.memory.Memory;
import io.mxbridge.internal.memory.NdArrays;
import java.lang.ref.Reference;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;

/** Turns DL4J's gradients, which mostly lie column by column, into rows. ND4J's own copy takes many times as long. */
final class RowGradients {
    /** Lines that are written together, so that a column is read a cache line at a time. */
    private static final int TILE = Memory.LINE / Float.BYTES;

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
        long lines = values.length() / shape[last];
        for (long line = 0; line < lines; line += TILE) {
            long[] starts = new long[(int) Math.min(TILE, lines - line)];
            for (int at = 0; at < starts.length; at++) {
                starts[at] = first;
                long rest = line + at;
                for (int axis = last - 1; axis >= 0; rest /= shape[axis--]) {
                    starts[at] += rest % shape[axis] * strides[axis] * width;
                }
            }
            divide(starts, strides[last] * width, shape[last], wide, divisor, out + line * shape[last] * Float.BYTES);
        }
        Reference.reachabilityFence(values);
    }

    private static void divide(long[] starts, long stride, long columns, boolean wide, double divisor, long out) {
        float narrow = (float) divisor;
        for (long column = 0; column < columns; column++) {
            long to = out + column * Float.BYTES;
            for (long start : starts) {
                long from = start + column * stride;
                Memory.putFloat(to, wide ? (float) (Memory.getDouble(from) / divisor) : Memory.getFloat(from) / narrow);
                to += columns * Float.BYTES;
            }
        }
    }
}
