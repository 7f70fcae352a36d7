package io.mxbridge.internal.kernel.f32;

import static io.mxbridge.internal.memory.Memory.getFloat;
import static io.mxbridge.internal.memory.Memory.putFloat;

import io.mxbridge.internal.kernel.Kernel;

/** What the kernels share: rounding their settings, and acting on the mode. */
abstract class ScalarKernel implements Kernel {
    final boolean checked;
    final boolean inPlace;

    ScalarKernel(Mode mode) {
        checked = mode == Mode.CHECKED;
        inPlace = mode != Mode.TO_UPDATE;
    }

    /** Rounds a setting. A positive one stays a normal number, so that a tiny epsilon does not become 0. */
    static float setting(double value) {
        return value > 0 ? Math.max((float) value, Float.MIN_NORMAL) : (float) value;
    }

    static float sqrt(float value) {
        return (float) Math.sqrt(value);
    }

    /** Delivers one value's update, and says whether its new slots are to be stored too. */
    final boolean deliver(long weight, long gradient, float update, float firstSlot, float secondSlot) {
        if (!inPlace) {
            putFloat(gradient, update);
            return true;
        }
        return store(weight, getFloat(weight) - update, firstSlot, secondSlot);
    }

    /** Stores one new weight, unless it or its new slots fail the check. */
    final boolean store(long weight, float value, float firstSlot, float secondSlot) {
        if (checked && !(Float.isFinite(value) && Float.isFinite(firstSlot) && Float.isFinite(secondSlot))) {
            return false;
        }
        putFloat(weight, value);
        return true;
    }
}
