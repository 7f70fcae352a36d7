package io.mxbridge.bridge;

import io.mxbridge.coding.frame.Frame;
import io.mxbridge.coding.gossip.GossipGraph;
import io.mxbridge.coding.internal.Limits;
import io.mxbridge.coding.runner.RoundPolicy;
import io.mxbridge.coding.solver.EncodedSolver;
import io.mxbridge.coding.solver.Method;
import io.mxbridge.coding.solver.internal.LocalRows;
import io.mxbridge.coding.solver.internal.Rows;
import io.mxbridge.internal.Ranges;
import io.mxbridge.internal.checkpoint.Json;
import io.mxbridge.internal.memory.Memory;
import io.mxbridge.optim.MxOptimizer;
import java.util.Arrays;

/** Frames, encoded solvers and their data, from values that both JPype and PySpark's gateway can carry. */
public final class SolverBridge {
    private SolverBridge() {}

    /** S in full, row by row. */
    public static double[] frame(String kind, int columns, long seed) {
        Frame frame = frame(kind);
        Ranges.closed("columns", columns, 1, Limits.MAX_DENSE_COLUMNS);
        return frame.encoder(columns, seed).toDense();
    }

    /**
     * @param model the name of one of {@link EncodedSolver}'s factories
     * @param method a method's name, or "auto"
     * @param optimizer may be null
     */
    public static EncodedSolver.Builder solver(
            String model,
            double parameter,
            String method,
            MxOptimizer optimizer,
            String frame,
            int workers,
            int k,
            boolean fitIntercept,
            int maxIterations,
            double tolerance,
            long seed,
            RoundPolicy policy) {
        EncodedSolver.Builder builder = switch (model) {
            case "ridge" -> EncodedSolver.ridge(parameter);
            case "lasso" -> EncodedSolver.lasso(parameter);
            case "logistic" -> EncodedSolver.logistic(parameter);
            default -> throw new AssertionError(model);
        };
        return builder.method(method.equals("auto") ? null : named("method must be auto or", Method.values(), method))
                .optimizer(optimizer)
                .frame(frame(frame))
                .workers(workers)
                .k(k)
                .fitIntercept(fitIntercept)
                .maxIterations(maxIterations)
                .tolerance(tolerance)
                .seed(seed)
                .policy(policy);
    }

    /** Here and below, arrays cross as they do in {@link CodeBridge}. */
    public static void levels(EncodedSolver.Builder solver, byte[] rows) {
        solver.levels(CodeBridge.integers(rows));
    }

    public static void stageIterations(EncodedSolver.Builder solver, byte[] counts) {
        solver.stageIterations(CodeBridge.integers(counts));
    }

    /** @param links pairs of workers, end to end */
    public static void graph(EncodedSolver.Builder solver, int workers, byte[] links) {
        int[] ends = CodeBridge.integers(links);
        int[][] pairs = new int[ends.length / 2][];
        Arrays.setAll(pairs, link -> Arrays.copyOfRange(ends, 2 * link, 2 * link + 2));
        solver.graph(GossipGraph.of(workers, pairs));
    }

    /** Reads a row-major float64 matrix and its labels in place. The caller holds both until the fit has ended. */
    public static Rows rows(long features, long labels, int rows, int columns) {
        return new LocalRows(rows, row -> {
            double[] values = new double[columns + 1];
            long first = features + (long) row * columns * Double.BYTES;
            for (int column = 0; column < columns; column++) {
                values[column] = Memory.getDouble(first + (long) column * Double.BYTES);
            }
            values[columns] = Memory.getDouble(labels + (long) row * Double.BYTES);
            return values;
        });
    }

    public static SolverHandle solving(EncodedSolver solver, Rows data) {
        return new SolverHandle(solver, data);
    }

    /** An optimizer as text that {@link #fromJson} reads in Spark's driver. */
    public static String toJson(MxOptimizer optimizer) {
        String json = Json.write(optimizer);
        if (!fromJson(json).equals(optimizer)) {
            throw new IllegalArgumentException("on Spark, learning_rate must be a number or one of ND4J's schedules, "
                    + "since a function or a tensor cannot reach the driver");
        }
        return json;
    }

    public static MxOptimizer fromJson(String json) {
        return Json.read(json, MxOptimizer.class);
    }

    private static Frame frame(String name) {
        return named("frame must be", Frame.values(), name);
    }

    private static <E> E named(String rule, E[] choices, String name) {
        return Arrays.stream(choices)
                .filter(choice -> choice.toString().equals(name))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(
                        rule + " one of " + Arrays.toString(choices) + ", got '" + name + "'"));
    }
}
