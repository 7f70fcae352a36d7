package io.mxbridge.bridge;

import io.mxbridge.coding.solver.EncodedSolver;
import io.mxbridge.coding.solver.Solution;
import io.mxbridge.coding.solver.internal.Rows;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** A fit on a thread of its own, so that Python can wait in short spells and act on Ctrl-C between them. */
public final class SolverHandle {
    private final FutureTask<Solution> fit;
    private final Thread thread;

    SolverHandle(EncodedSolver solver, Rows data) {
        fit = new FutureTask<>(() -> solver.solve(data));
        thread = new Thread(fit, "mxbridge-solver");
        thread.setDaemon(true);
    }

    public void start() {
        thread.start();
    }

    /** Whether the fit has ended, one way or another, after waiting at most this long. */
    public boolean waitFor(int millis) throws InterruptedException {
        thread.join(millis);
        return !thread.isAlive();
    }

    /** Ends the fit if it is still going. Once this returns, the data is no longer read. */
    public void stop() throws InterruptedException {
        thread.interrupt();
        thread.join();
    }

    /** The result of a fit that has ended, or what it threw. */
    private Solution solution() throws Throwable {
        try {
            return fit.get();
        } catch (ExecutionException failed) {
            throw failed.getCause();
        }
    }

    /** A JSON array: the intercept, the last and the first objective, the optimality, and whether it converged. */
    public String figures() throws Throwable {
        Solution found = solution();
        return List.of(
                        found.intercept(),
                        found.objective(),
                        found.startingObjective(),
                        found.optimality(),
                        found.converged())
                .toString();
    }

    /** As little-endian float64. */
    public byte[] coefficients() throws Throwable {
        return bytes(solution().coefficients().data().asDouble());
    }

    /** Likewise each worker's own, end to end, or none. */
    public byte[] workerCoefficients() throws Throwable {
        return bytes(solution()
                .workerCoefficients()
                .map(each -> each.data().asDouble())
                .orElse(new double[0]));
    }

    /** For each iteration, as little-endian float64: the objective, the seconds, and 1 or 0 for each worker. */
    public byte[] history(int workers) throws Throwable {
        List<Solution.Iteration> history = solution().history();
        double[] table = new double[Math.multiplyExact(history.size(), workers + 2)];
        int first = 0;
        for (Solution.Iteration iteration : history) {
            table[first] = iteration.objective();
            table[first + 1] = iteration.elapsed().toNanos() / 1e9;
            for (int worker : iteration.responders()) {
                table[first + 2 + worker] = 1;
            }
            first += workers + 2;
        }
        return bytes(table);
    }

    private static byte[] bytes(double[] values) {
        ByteBuffer buffer = ByteBuffer.allocate(Math.multiplyExact(values.length, Double.BYTES));
        buffer.order(ByteOrder.LITTLE_ENDIAN).asDoubleBuffer().put(values);
        return buffer.array();
    }
}
