package io.mxbridge.internal.kernel.f32;

import static io.mxbridge.internal.kernel.f32.Lanes.allFinite;
import static io.mxbridge.internal.kernel.f32.Lanes.load;

import io.mxbridge.internal.kernel.Rule.AdagradRule;
import jdk.incubator.vector.FloatVector;

/** Computes {@link AdagradRule} a vector at a time. The tail, and all from a failed check on, go to the scalar kernel. */
public final class SimdAdagrad extends ScalarAdagrad {
    public SimdAdagrad(AdagradRule rule, Mode mode) {
        super(rule, mode);
    }

    @Override
    public boolean apply(long weights, long gradient, long accumulator, long unused, long bytes) {
        long at = 0;
        for (long end = Lanes.whole(bytes); at != end; at += Lanes.BYTES) {
            FloatVector g = load(gradient + at);
            FloatVector a = load(accumulator + at).add(g.mul(g));
            FloatVector update = g.mul(rate).div(a.add(epsilon).sqrt());
            if (inPlace) {
                FloatVector w = load(weights + at).sub(update);
                if (checked && !allFinite(w.add(a))) {
                    break;
                }
                Lanes.store(weights + at, w);
            } else {
                Lanes.store(gradient + at, update);
            }
            Lanes.store(accumulator + at, a);
        }
        return at == bytes || super.apply(weights + at, gradient + at, accumulator + at, unused, bytes - at);
    }
}
