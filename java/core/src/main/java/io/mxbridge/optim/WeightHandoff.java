package io.mxbridge.optim;

import io.mxbridge.internal.memory.NdArrays;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.ndarray.INDArray;

/**
 * Carries weights from a {@link WeightBinding} or {@link RowBinding} to the updater that runs next on the same thread.
 *
 * <p>DL4J calls a binding for each variable, but one updater for a run of neighbouring variables, and all that they
 * share is the gradient's memory. So the variables wait in a map, by their gradient's place, and the
 * updater takes those that lie in its own gradient. That costs one map entry for each variable, and copies no values.
 * Somebody else's updater takes nothing, so whatever still waits is dropped at the next iteration.
 */
final class WeightHandoff {
    private static final ThreadLocal<WeightHandoff> OF_THREAD = ThreadLocal.withInitial(WeightHandoff::new);

    private final Map<Place, Variable> waiting = new HashMap<>();
    private final Map<Place, LazyRows> justUpdated = new HashMap<>();
    private int iteration;

    /** One variable's weights and gradient, with the rows to update, or null for all of it. */
    record Variable(INDArray weights, INDArray gradient, LazyRows rows) {}

    /** A stretch of an updater's gradient, counted in values. Its weights are null if no binding has handed them over. */
    record Slice(long offset, long length, INDArray weights, LazyRows rows) {}

    /**
     * Where a gradient starts, with no address, which a device's array does not have on the host. On every backend a view
     * knows the buffer that was allocated, and its offset in that.
     */
    private record Place(DataBuffer buffer, long offset) {
        static Place of(INDArray gradient) {
            DataBuffer view = NdArrays.requireLive(gradient, "the gradient").data();
            return new Place(Objects.requireNonNullElse(view.originalDataBuffer(), view), view.offset());
        }

        /** A buffer's own methods would compare its values. */
        @Override
        public boolean equals(Object other) {
            return other instanceof Place that && buffer == that.buffer && offset == that.offset;
        }

        @Override
        public int hashCode() {
            return 31 * System.identityHashCode(buffer) + Long.hashCode(offset);
        }
    }

    static WeightHandoff ofThisThread() {
        return OF_THREAD.get();
    }

    void add(Variable variable, int variableIteration) {
        expireUnless(variableIteration);
        // DL4J can list a binding twice, and a plain one must not undo the RowBinding before it.
        waiting.merge(
                Place.of(variable.gradient()),
                variable,
                (first, second) -> second.rows() == null && first.weights() == second.weights() ? first : second);
    }

    /** Cuts a gradient into slices along the variables that lie in it, and forgets all that wait. */
    List<Slice> take(INDArray gradient, int updaterIteration) {
        expireUnless(updaterIteration);
        justUpdated.clear();
        Place start = Place.of(gradient);
        List<Slice> slices = new ArrayList<>();
        long covered = 0;
        List<Place> places = waiting.keySet().stream()
                .filter(place -> place.buffer() == start.buffer())
                .sorted(Comparator.comparingLong(Place::offset))
                .toList();
        for (Place place : places) {
            Variable variable = waiting.get(place);
            long offset = place.offset() - start.offset();
            if (offset < covered || !fits(variable, gradient, offset)) {
                continue;
            }
            if (offset > covered) {
                slices.add(new Slice(covered, offset - covered, null, null));
            }
            slices.add(new Slice(offset, variable.gradient().length(), variable.weights(), variable.rows()));
            covered = offset + variable.gradient().length();
            if (variable.rows() != null) {
                justUpdated.put(place, variable.rows());
            }
        }
        if (covered < gradient.length()) {
            slices.add(new Slice(covered, gradient.length() - covered, null, null));
        }
        waiting.clear();
        return slices;
    }

    /** The rows to which the latest updater kept this part of its update, if it did. */
    Optional<LazyRows> rowsJustUpdated(INDArray update) {
        return Optional.ofNullable(justUpdated.remove(Place.of(update)));
    }

    private void expireUnless(int current) {
        if (current != iteration) {
            waiting.clear();
            iteration = current;
        }
    }

    /** SameDiff gives the very array, with any strides. DL4J gives pieces of one flat vector. */
    private static boolean fits(Variable variable, INDArray gradient, long offset) {
        INDArray piece = variable.gradient();
        if (piece.wasClosed()
                || variable.weights().dataType() != gradient.dataType()
                || variable.weights().length() != piece.length()) {
            return false;
        }
        return piece == gradient || (isFlat(piece) && isFlat(gradient) && offset + piece.length() <= gradient.length());
    }

    private static boolean isFlat(INDArray array) {
        return NdArrays.isDense(array, 'c') && NdArrays.isDense(array, 'f');
    }
}
