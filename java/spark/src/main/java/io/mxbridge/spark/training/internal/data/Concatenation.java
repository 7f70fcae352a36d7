package io.mxbridge.spark.training.internal.data;

import java.io.Serializable;
import java.util.AbstractList;
import java.util.Arrays;
import java.util.List;
import java.util.RandomAccess;

/** Lists, none of them empty, read as one. They keep the form in which they arrived, and nothing is copied. */
final class Concatenation<E> extends AbstractList<E> implements RandomAccess, Serializable {
    private static final long serialVersionUID = 1L;

    @SuppressWarnings("serial")
    private final List<List<E>> pieces;
    /** Where each piece starts, and where the last one ends. */
    private final int[] starts;

    Concatenation(List<List<E>> pieces) {
        this.pieces = List.copyOf(pieces);
        starts = new int[pieces.size() + 1];
        for (int piece = 0; piece < pieces.size(); piece++) {
            starts[piece + 1] = Math.addExact(starts[piece], pieces.get(piece).size());
        }
    }

    @Override
    public int size() {
        return starts[pieces.size()];
    }

    @Override
    public E get(int index) {
        int found = Arrays.binarySearch(starts, index);
        int piece = found >= 0 ? found : -found - 2;
        return pieces.get(piece).get(index - starts[piece]);
    }
}
