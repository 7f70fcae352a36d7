package io.mxbridge.internal.kernel.f32;

import static io.mxbridge.internal.memory.Memory.getFloat;
import static io.mxbridge.internal.memory.Memory.putFloat;

import io.mxbridge.internal.kernel.Rule.AdagradRule;

/** Computes {@link AdagradRule} one value at a time. */
public class ScalarAdagrad extends ScalarKernel {
    final float rate;
    final float epsilon;

    public ScalarAdagrad(AdagradRule rule, Mode mode) {
        super(mode);
        rate = setting(rule.rate());
        epsilon = setting(rule.epsilon());
    }

    @Override
    public boolean apply(long weights, long gradient, long accumulator, long unused, long bytes) {
        boolean finite = true;
        for (long at = 0; at != bytes; at += Float.BYTES) {
            float g = getFloat(gradient + at);
            float a = getFloat(accumulator + at) + g * g;
            if (deliver(weights + at, gradient + at, g * rate / sqrt(a + epsilon), a, 0)) {
                putFloat(accumulator + at, a);
            } else {
                finite = false;
            }
        }
        return finite;
    }
}
