package io.mxbridge.internal.kernel.f32;

import static io.mxbridge.internal.memory.Memory.getFloat;
import static io.mxbridge.internal.memory.Memory.putFloat;

import io.mxbridge.internal.kernel.Rule.FtrlRule;

/** Computes {@link FtrlRule} one value at a time. */
public class ScalarFtrl extends ScalarKernel {
    final boolean frozen;
    final double exponent;
    final float inverseRate;
    final float l1;
    final float twiceL2;
    final float twiceShrinkage;

    public ScalarFtrl(FtrlRule rule, Mode mode) {
        super(mode);
        frozen = rule.rate() == 0;
        exponent = -rule.power();
        inverseRate = 1 / setting(rule.rate());
        l1 = setting(rule.l1());
        twiceL2 = 2 * setting(rule.l2());
        twiceShrinkage = 2 * setting(rule.shrinkage());
    }

    @Override
    public boolean apply(long weights, long gradient, long accum, long linear, long bytes) {
        boolean finite = true;
        for (long at = 0; at != bytes; at += Float.BYTES) {
            float g = getFloat(gradient + at);
            float w = getFloat(weights + at);
            float z = getFloat(linear + at);
            float before = getFloat(accum + at);
            float n = before + g * g;
            float next = w;
            if (!frozen) { // the formula divides by the rate, so at 0 only the accumulator advances
                float scale = power(n);
                z += g + w * twiceShrinkage - (scale - power(before)) * inverseRate * w;
                next = Math.abs(z) > l1 ? (Math.copySign(l1, z) - z) / (scale * inverseRate + twiceL2) : 0;
            }
            if (!inPlace) {
                putFloat(gradient + at, w - next); // subtracting this from w keeps a zero exact
            } else if (!store(weights + at, next, n, z)) {
                finite = false;
                continue;
            }
            putFloat(accum + at, n);
            putFloat(linear + at, z);
        }
        return finite;
    }

    /** Math.pow may round differently from one JVM or processor to the next; StrictMath does not. */
    private float power(float value) {
        return exponent == 0.5 ? sqrt(value) : (float) StrictMath.pow(value, exponent);
    }
}
