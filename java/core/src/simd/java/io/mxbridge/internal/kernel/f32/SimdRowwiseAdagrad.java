package io.mxbridge.internal.kernel.f32;

import static io.mxbridge.internal.kernel.f32.Lanes.exact;
import static io.mxbridge.internal.kernel.f32.Lanes.load;

import io.mxbridge.internal.kernel.Rule.RowwiseAdagradRule;
import jdk.incubator.vector.FloatVector;

/**
 * Computes {@link RowwiseAdagradRule} a vector at a time, with a lane for each of the scalar kernel's partial sums. The
 * lanes are added by hand, because {@code reduceLanes} may add them in any order.
 */
public final class SimdRowwiseAdagrad extends ScalarRowwiseAdagrad {
    public SimdRowwiseAdagrad(RowwiseAdagradRule rule, Mode mode) {
        super(rule, mode);
    }

    @Override
    float sumOfSquares(long values, long bytes) {
        if (Lanes.BYTES == GROUP_BYTES) {
            return inOneVector(values, bytes);
        }
        return 2 * Lanes.BYTES == GROUP_BYTES ? inTwoVectors(values, bytes) : super.sumOfSquares(values, bytes);
    }

    @Override
    void descend(long weights, long gradient, float scale, long bytes) {
        FloatVector scales = FloatVector.broadcast(Lanes.SPECIES, scale);
        long at = 0;
        // DL4J's rows are copied out and back one value at a time, so vectors would gain them nothing.
        for (long end = inPlace ? Lanes.whole(bytes) : 0; at != end; at += Lanes.BYTES) {
            Lanes.store(weights + at, load(weights + at).sub(load(gradient + at).mul(scales)));
        }
        if (at != bytes) {
            super.descend(weights + at, gradient + at, scale, bytes - at);
        }
    }

    private static float inOneVector(long values, long bytes) {
        FloatVector p = FloatVector.zero(Lanes.SPECIES);
        for (long at = values, end = values + bytes; at != end; at += GROUP_BYTES) {
            FloatVector g = load(at);
            p = exact(p).add(g.mul(g));
        }
        p = exact(p);
        return total(p.lane(0) + p.lane(4), p.lane(1) + p.lane(5), p.lane(2) + p.lane(6), p.lane(3) + p.lane(7));
    }

    private static float inTwoVectors(long values, long bytes) {
        FloatVector low = FloatVector.zero(Lanes.SPECIES);
        FloatVector high = low;
        for (long at = values, end = values + bytes; at != end; at += GROUP_BYTES) {
            FloatVector first = load(at);
            FloatVector second = load(at + Lanes.BYTES);
            low = exact(low).add(first.mul(first));
            high = exact(high).add(second.mul(second));
        }
        FloatVector pairs = exact(low).add(high);
        return total(pairs.lane(0), pairs.lane(1), pairs.lane(2), pairs.lane(3));
    }
}
