package io.mxbridge.table;

import io.mxbridge.internal.memory.NdArrays;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** Checks the arrays of one call, gives their addresses, and keeps them alive until it is closed. */
final class Operands implements AutoCloseable {
    private final List<INDArray> held = new ArrayList<>();

    static long[] withDim(long[] shape, int dim) {
        long[] rows = Arrays.copyOf(shape, shape.length + 1);
        rows[shape.length] = dim;
        return rows;
    }

    static INDArray result(DataType type, long... shape) {
        // An uninitialised array of no values cannot be created.
        return Arrays.stream(shape).anyMatch(length -> length == 0)
                ? Nd4j.create(type, shape)
                : Nd4j.createUninitialized(type, shape, 'c');
    }

    long integers(INDArray array, String name) {
        if (!NdArrays.requireLive(array, name).dataType().isIntType()) {
            throw new IllegalArgumentException(name + " must be integers, got " + array.dataType()
                    + ": floats round large ids, so create the array as INT64");
        }
        return address(array, name, array.dataType() == DataType.UINT64 ? DataType.UINT64 : DataType.INT64);
    }

    /** The values may have the given shape, or have all but its last axis flattened. */
    long floats(INDArray array, String name, long... shape) {
        long[] given = NdArrays.requireLive(array, name).shape();
        long length = Arrays.stream(shape).reduce(1, Math::multiplyExact);
        boolean flattened = given.length == 2 && shape.length > 0 && given[1] == shape[shape.length - 1];
        if (!array.dataType().isNumerical() || array.length() != length || !flattened && !Arrays.equals(given, shape)) {
            throw new IllegalArgumentException(name + " must be numbers of shape " + Arrays.toString(shape) + ", got "
                    + array.dataType() + Arrays.toString(given));
        }
        return address(array, name, DataType.FLOAT);
    }

    /** For an array from {@link #result}. */
    long output(INDArray array) {
        return address(array, "the result", array.dataType());
    }

    @Override
    public void close() {
        Reference.reachabilityFence(held);
    }

    private long address(INDArray array, String name, DataType type) {
        if (array.length() == 0) {
            return 0;
        }
        INDArray typed = array.castTo(type);
        INDArray dense = NdArrays.isDense(typed, 'c') ? typed : typed.dup('c');
        held.add(dense);
        return NdArrays.address(dense, name);
    }
}
