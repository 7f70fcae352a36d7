package io.mxbridge.internal.kernel.f32;

import static io.mxbridge.internal.kernel.f32.Lanes.allFinite;
import static io.mxbridge.internal.kernel.f32.Lanes.exact;
import static io.mxbridge.internal.kernel.f32.Lanes.load;

import io.mxbridge.internal.kernel.Rule.FtrlRule;
import jdk.incubator.vector.FloatVector;

/** Computes {@link FtrlRule} a vector at a time. The tail, and all from a failed check on, go to the scalar kernel. */
public final class SimdFtrl extends ScalarFtrl {
    public SimdFtrl(FtrlRule rule, Mode mode) {
        super(rule, mode);
    }

    @Override
    public boolean apply(long weights, long gradient, long accum, long linear, long bytes) {
        // No vector power gives the bits of the scalar one, apart from the usual square root.
        long vectorBytes = frozen || exponent != 0.5 ? 0 : bytes;
        long at = 0;
        for (long end = Lanes.whole(vectorBytes); at != end; at += Lanes.BYTES) {
            FloatVector g = load(gradient + at);
            FloatVector w = load(weights + at);
            FloatVector before = load(accum + at);
            FloatVector n = before.add(g.mul(g));
            FloatVector scale = n.sqrt();
            FloatVector sigma = scale.sub(before.sqrt()).mul(inverseRate);
            FloatVector z = load(linear + at).add(g.add(w.mul(twiceShrinkage)).sub(sigma.mul(w)));
            FloatVector threshold = exact(FloatVector.broadcast(Lanes.SPECIES, l1));
            FloatVector solved = threshold
                    .blend(-l1, z.lt(0))
                    .sub(z)
                    .div(scale.mul(inverseRate).add(twiceL2));
            FloatVector next = exact(FloatVector.zero(Lanes.SPECIES)).blend(solved, threshold.lt(z.abs()));
            if (inPlace) {
                if (checked && !allFinite(next.add(n).add(z))) {
                    break;
                }
                Lanes.store(weights + at, next);
            } else {
                Lanes.store(gradient + at, w.sub(next));
            }
            Lanes.store(accum + at, n);
            Lanes.store(linear + at, z);
        }
        return at == bytes || super.apply(weights + at, gradient + at, accum + at, linear + at, bytes - at);
    }
}
