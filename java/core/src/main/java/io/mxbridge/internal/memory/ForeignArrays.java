package io.mxbridge.internal.memory;

import java.util.Arrays;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.pointers.PagedPointer;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** Shows ND4J memory that belongs to somebody else, such as NumPy. */
public final class ForeignArrays {
    private ForeignArrays() {}

    /** Views at least one value, in 'c' order. The owner must outlive every use of the array. */
    public static INDArray view(long address, DataType type, long... shape) {
        long length = Arrays.stream(shape).reduce(1, Math::multiplyExact);
        PagedPointer pointer = new PagedPointer(new PagedPointer(address), length);
        return NdArrays.detached(() -> Nd4j.create(
                Nd4j.createBuffer(pointer, length, type), shape, Nd4j.getStrides(shape, 'c'), 0, 'c', type));
    }
}
