package io.mxbridge.bridge;

import io.mxbridge.coding.runner.Delays;
import io.mxbridge.coding.runner.RoundPolicy;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.time.Duration;

/** Builds a round's policy from values that both JPype and PySpark's gateway can carry. */
public final class PolicyBridge {
    private PolicyBridge() {}

    /**
     * @param relaunchAfter seconds, or 0 for no relaunch
     * @param delays a table of seconds with {@code rounds} rows, as little-endian float64
     */
    public static RoundPolicy policy(double deadline, double relaunchAfter, byte[] delays, int rounds) {
        DoubleBuffer values =
                ByteBuffer.wrap(delays).order(ByteOrder.LITTLE_ENDIAN).asDoubleBuffer();
        double[][] table = new double[rounds][values.remaining() / rounds];
        for (double[] row : table) {
            values.get(row);
        }
        RoundPolicy policy =
                RoundPolicy.defaults().withDeadline(duration(deadline)).withDelays(Delays.schedule(table));
        return relaunchAfter > 0 ? policy.withRelaunchAfter(duration(relaunchAfter)) : policy;
    }

    private static Duration duration(double seconds) {
        return Duration.ofNanos((long) Math.ceil(seconds * 1e9));
    }
}
