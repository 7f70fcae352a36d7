package io.mxbridge.internal.kernel;

import io.mxbridge.internal.memory.Memory;
import java.lang.reflect.Constructor;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.nd4j.linalg.api.buffer.DataType;
import org.slf4j.LoggerFactory;

/** Chooses between the scalar kernels, which always work, and the SIMD ones, which are loaded by name. */
public final class Kernels {
    private static final String PACKAGE = Kernels.class.getPackageName();
    private static final int SHORTEST_VECTOR = 4;
    private static final Family SCALAR = new Family("Scalar", new RowMath(), null);
    private static final Family FASTEST = fastest();

    private static volatile Family active = FASTEST;

    private Kernels() {}

    /** The kernel that computes a rule on {@code FLOAT} or {@code DOUBLE} values. */
    public static Kernel of(Rule rule, DataType type, Kernel.Mode mode) {
        Family family = active;
        Kernel kernel = family.kernel(rule, type, mode);
        return family.rowMath == SCALAR.rowMath ? kernel : new OutOfLineKernel(kernel);
    }

    /** The kernel for a table's rows of {@code dim} weights. Those shorter than any vector gain nothing from SIMD. */
    public static Kernel forRows(Rule rule, int dim) {
        return dim < SHORTEST_VECTOR
                ? SCALAR.kernel(rule, DataType.FLOAT, Kernel.Mode.CHECKED)
                : of(rule, DataType.FLOAT, Kernel.Mode.CHECKED);
    }

    /** The fastest for rows of {@code dim} weights. */
    public static RowMath rowMath(long dim) {
        return dim < SHORTEST_VECTOR ? SCALAR.rowMath : active.rowMath;
    }

    /** Loads and links the vector code, which takes a tenth of a second that a first step would otherwise wait for. */
    public static void link() {
        long zeros = Memory.zerosForever(Memory.LINE);
        rowMath(Memory.LINE).largestMagnitude(zeros, Memory.LINE);
        rowMath(Memory.LINE).addScaled(zeros, 1, zeros, zeros, Memory.LINE);
    }

    public static boolean isSimd() {
        return active.rowMath != SCALAR.rowMath;
    }

    /** Why this JVM runs the scalar kernels, with the fix if there is one. */
    public static Optional<String> whyNoSimd() {
        return Optional.ofNullable(FASTEST.whyScalar);
    }

    /** Forces the scalar kernels, or the SIMD ones wherever they load, however slow, to compare both in one process. */
    public static void allowSimd(boolean allowed) {
        active = !allowed ? SCALAR : FASTEST.whyScalar == null ? FASTEST : simd();
    }

    private static Family fastest() {
        if ("scalar".equals(System.getProperty("mxbridge.kernel"))) {
            return scalar("the JVM was started with -Dmxbridge.kernel=scalar");
        }
        return VectorIntrinsics.whyMissing().map(Kernels::scalar).orElseGet(Kernels::simd);
    }

    private static Family simd() {
        if (ModuleLayer.boot().findModule("jdk.incubator.vector").isEmpty()) {
            return scalar("the JVM must be a full JDK, started with --add-modules=jdk.incubator.vector");
        }
        try {
            Object rowMath = Class.forName(PACKAGE + ".f32.SimdRowMath")
                    .getDeclaredConstructor()
                    .newInstance();
            return new Family("Simd", (RowMath) rowMath, null);
        } catch (ReflectiveOperationException | LinkageError e) {
            return scalar("the Vector API did not load: " + (e.getCause() == null ? e : e.getCause()));
        }
    }

    private static Family scalar(String reason) {
        LoggerFactory.getLogger(Kernels.class).info("mxbridge runs its scalar kernels: {}", reason);
        return new Family(SCALAR.prefix, SCALAR.rowMath, reason);
    }

    private static final class Family {
        private final String prefix;
        private final RowMath rowMath;
        private final String whyScalar;
        private final Map<Class<?>, Constructor<?>> float32 = new ConcurrentHashMap<>();
        private final Map<Class<?>, Constructor<?>> float64 = new ConcurrentHashMap<>();

        Family(String prefix, RowMath rowMath, String whyScalar) {
            this.prefix = prefix;
            this.rowMath = rowMath;
            this.whyScalar = whyScalar;
        }

        Kernel kernel(Rule rule, DataType type, Kernel.Mode mode) {
            Constructor<?> constructor = switch (type) {
                case FLOAT -> float32.computeIfAbsent(rule.getClass(), kind -> find("f32", kind));
                case DOUBLE -> float64.computeIfAbsent(rule.getClass(), kind -> find("f64", kind));
                default -> throw new IllegalArgumentException("the data type must be FLOAT or DOUBLE, got " + type);
            };
            try {
                return (Kernel) constructor.newInstance(rule, mode);
            } catch (ReflectiveOperationException e) {
                throw new LinkageError("the kernel for " + rule + " did not load", e);
            }
        }

        private Constructor<?> find(String precision, Class<?> rule) {
            String name = PACKAGE + "." + precision + "." + prefix
                    + rule.getSimpleName().replace("Rule", precision.equals("f64") ? "F64" : "");
            try {
                return Class.forName(name).getConstructor(rule, Kernel.Mode.class);
            } catch (ReflectiveOperationException e) {
                throw new LinkageError("there is no kernel " + name, e);
            }
        }
    }
}
