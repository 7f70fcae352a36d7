package io.mxbridge.internal.kernel.f32;

import static io.mxbridge.internal.kernel.f32.Lanes.allFinite;
import static io.mxbridge.internal.kernel.f32.Lanes.load;

import io.mxbridge.internal.kernel.Rule.SgdRule;
import jdk.incubator.vector.FloatVector;

/** Computes {@link SgdRule} a vector at a time. The tail, and all from a failed check on, go to the scalar kernel. */
public final class SimdSgd extends ScalarSgd {
    public SimdSgd(SgdRule rule, Mode mode) {
        super(rule, mode);
    }

    @Override
    public boolean apply(long weights, long gradient, long unused, long alsoUnused, long bytes) {
        long at = 0;
        for (long end = Lanes.whole(bytes); at != end; at += Lanes.BYTES) {
            FloatVector g = load(gradient + at);
            if (inPlace) {
                FloatVector w = load(weights + at);
                FloatVector next = decay == 0
                        ? w.sub(g.mul(rate))
                        : w.sub(g.add(w.mul(decay)).mul(rate));
                if (checked && !allFinite(next)) {
                    break;
                }
                Lanes.store(weights + at, next);
            } else if (decay == 0) {
                Lanes.store(gradient + at, g.mul(rate));
            } else {
                Lanes.store(gradient + at, g.add(load(weights + at).mul(decay)).mul(rate));
            }
        }
        return at == bytes || super.apply(weights + at, gradient + at, unused, alsoUnused, bytes - at);
    }
}
