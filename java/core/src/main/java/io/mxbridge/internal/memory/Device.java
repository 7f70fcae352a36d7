package io.mxbridge.internal.memory;

import org.nd4j.linalg.api.ops.executioner.OpExecutioner.ExecutionerType;
import org.nd4j.linalg.factory.Nd4j;

/**
 * Where ND4J's backend keeps its arrays. On any but the CPU, the host has at most a stale copy, so {@link NdArrays} gives
 * out no address.
 */
public final class Device {
    private static volatile boolean pretending;

    private Device() {}

    public static boolean isCpu() {
        return !pretending && Nd4j.getExecutioner().type() == ExecutionerType.NATIVE_CPU;
    }

    /** Has all of mxbridge treat the CPU backend as another, for tests on a machine that has no other. */
    public static void pretendOther(boolean other) {
        pretending = other;
    }
}
