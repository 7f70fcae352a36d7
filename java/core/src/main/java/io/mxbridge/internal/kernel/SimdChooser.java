package io.mxbridge.internal.kernel;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;

/** Gives {@code Fastest}, which loads this by name, a kernel's SIMD form whenever the other kernels have theirs. */
public final class SimdChooser implements UnaryOperator<Object> {
    private final Map<Class<?>, Object> loaded = new ConcurrentHashMap<>();

    SimdChooser() {}

    /** Without the instruction, a fused multiply-add is computed in {@code BigDecimal}. */
    public static boolean hasFma() {
        return VectorIntrinsics.isSet("UseFMA", "true");
    }

    @Override
    public Object apply(Object scalar) {
        return Kernels.isSimd() ? loaded.computeIfAbsent(scalar.getClass(), SimdChooser::load) : scalar;
    }

    private static Object load(Class<?> scalar) {
        String name = scalar.getPackageName() + ".f32.Simd" + scalar.getSimpleName();
        try {
            return Class.forName(name).getDeclaredConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("the kernel " + name + " did not load", e);
        }
    }
}
