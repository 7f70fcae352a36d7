package io.mxbridge.internal.kernel;

import java.util.function.UnaryOperator;

/** Finds the SIMD forms of this module's kernels. They come with mxbridge-core, which a service may well not have. */
final class Fastest {
    private static final UnaryOperator<Object> CHOOSER = findChooser();

    private Fastest() {}

    @SuppressWarnings("unchecked")
    static <T> T formOf(T scalar) {
        return (T) CHOOSER.apply(scalar);
    }

    @SuppressWarnings("unchecked")
    private static UnaryOperator<Object> findChooser() {
        try {
            return (UnaryOperator<Object>) Class.forName(Fastest.class.getPackageName() + ".SimdChooser")
                    .getDeclaredConstructor()
                    .newInstance();
        } catch (ReflectiveOperationException e) {
            return UnaryOperator.identity();
        }
    }
}
