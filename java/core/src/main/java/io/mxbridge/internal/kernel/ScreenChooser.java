package io.mxbridge.internal.kernel;

import java.util.function.Supplier;

/** Gives {@link Screen#fastest}, which loads this by name, the SIMD form whenever the other kernels have theirs. */
public final class ScreenChooser implements Supplier<Screen> {
    ScreenChooser() {}

    /** Without the instruction, a fused multiply-add is computed in {@code BigDecimal}. */
    public static boolean hasFma() {
        return VectorIntrinsics.isSet("UseFMA", "true");
    }

    @Override
    public Screen get() {
        return Kernels.isSimd() ? Simd.SCREEN : Screen.SCALAR;
    }

    private static final class Simd {
        static final Screen SCREEN = load();

        private static Screen load() {
            try {
                return (Screen) Class.forName(Screen.class.getPackageName() + ".f32.SimdScreen")
                        .getDeclaredConstructor()
                        .newInstance();
            } catch (ReflectiveOperationException e) {
                throw new LinkageError("the search kernel did not load", e);
            }
        }
    }
}
