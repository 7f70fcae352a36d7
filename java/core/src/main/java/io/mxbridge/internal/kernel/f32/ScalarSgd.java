package io.mxbridge.internal.kernel.f32;

import static io.mxbridge.internal.memory.Memory.getFloat;

import io.mxbridge.internal.kernel.Rule.SgdRule;

/** Computes {@link SgdRule} one value at a time. */
public class ScalarSgd extends ScalarKernel {
    final float rate;
    final float decay;

    public ScalarSgd(SgdRule rule, Mode mode) {
        super(mode);
        rate = setting(rule.rate());
        decay = setting(rule.decay());
    }

    @Override
    public boolean apply(long weights, long gradient, long unused, long alsoUnused, long bytes) {
        boolean finite = true;
        for (long at = 0; at != bytes; at += Float.BYTES) {
            float g = getFloat(gradient + at);
            float update = decay == 0 ? g * rate : (g + getFloat(weights + at) * decay) * rate;
            finite &= deliver(weights + at, gradient + at, update, 0, 0);
        }
        return finite;
    }
}
