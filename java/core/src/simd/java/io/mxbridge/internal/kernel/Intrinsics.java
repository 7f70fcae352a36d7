package io.mxbridge.internal.kernel;

import static java.lang.invoke.MethodHandles.dropArguments;
import static java.lang.invoke.MethodHandles.filterArguments;
import static java.lang.invoke.MethodHandles.insertArguments;
import static java.lang.invoke.MethodHandles.permuteArguments;
import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Objects;
import jdk.incubator.vector.VectorSpecies;

/**
 * JDK 17's own vector load and store, which compile to one instruction each.
 *
 * <p>Through a {@code ByteBuffer}, JDK 17 repeats all of the buffer's checks for every vector, and the kernels take twice
 * as long. This goes round them where the JVM was given {@code --add-exports} for the package, as Python's is.
 */
final class Intrinsics {
    private static final String PACKAGE = "jdk.internal.vm.vector";

    private Intrinsics() {}

    /** Carries the address to the checked access, which runs until the caller is compiled. */
    private record Address(long value) {}

    static boolean available() {
        return Runtime.version().feature() == 17
                && Object.class.getModule().isExported(PACKAGE, Intrinsics.class.getModule());
    }

    /** Wraps {@code load(vector type, element type, length, base, offset, container, index, species, fallback)}. */
    static MethodHandle loader(VectorSpecies<?> species, MethodHandle checked) throws ReflectiveOperationException {
        MethodHandle load = intrinsic("load", species);
        Object fallback = fallback(load, dropArguments(unwrapping(checked), 1, int.class, Object.class));
        MethodHandle both = filterArguments(insertArguments(load, 2, 0, species, fallback), 1, wrap());
        return permuteArguments(both, methodType(Object.class, long.class), 0, 0)
                .asType(checked.type());
    }

    /** Wraps {@code store(vector type, element type, length, base, offset, vector, container, index, fallback)}. */
    static MethodHandle storer(VectorSpecies<?> species, MethodHandle checked) throws ReflectiveOperationException {
        MethodHandle store = intrinsic("store", species);
        Object fallback = fallback(store, dropArguments(unwrapping(checked), 1, int.class));
        // The compiler boxes the vector unless it knows its exact class, and that it is not null.
        MethodHandle exact = MethodHandles.lookup()
                .findStatic(Objects.class, "requireNonNull", methodType(Object.class, Object.class))
                .asType(methodType(species.vectorType(), species.vectorType()))
                .asType(methodType(store.type().parameterType(1), checked.type().parameterType(1)));
        MethodHandle both = filterArguments(insertArguments(store, 3, 0, fallback), 1, exact, wrap());
        return permuteArguments(both, both.type().dropParameterTypes(2, 3), 0, 1, 0)
                .asType(checked.type());
    }

    /** The intrinsic with its first four arguments given. A null base makes the offset an address. */
    private static MethodHandle intrinsic(String name, VectorSpecies<?> species) throws ReflectiveOperationException {
        Method method = Arrays.stream(Class.forName(PACKAGE + ".VectorSupport").getMethods())
                .filter(candidate -> candidate.getName().equals(name))
                .findFirst()
                .orElseThrow(() -> new NoSuchMethodException(name));
        MethodHandle handle = MethodHandles.lookup().unreflect(method);
        return insertArguments(handle, 0, species.vectorType(), species.elementType(), species.length(), null);
    }

    private static Object fallback(MethodHandle intrinsic, MethodHandle implementation) {
        return MethodHandleProxies.asInterfaceInstance(intrinsic.type().lastParameterType(), implementation);
    }

    private static MethodHandle wrap() throws ReflectiveOperationException {
        return MethodHandles.lookup()
                .findConstructor(Address.class, methodType(void.class, long.class))
                .asType(methodType(Object.class, long.class));
    }

    private static MethodHandle unwrapping(MethodHandle checked) throws ReflectiveOperationException {
        return filterArguments(checked, 0, MethodHandles.lookup().findGetter(Address.class, "value", long.class));
    }
}
