package io.mxbridge.dl4j.internal.network;

import java.lang.StackWalker.StackFrame;
import java.util.Collection;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.deeplearning4j.nn.transferlearning.TransferLearning;
import org.deeplearning4j.nn.transferlearning.TransferLearningHelper;
import org.deeplearning4j.optimize.api.ConvexOptimizer;
import org.deeplearning4j.optimize.api.TrainingListener;
import org.deeplearning4j.util.ModelSerializer;
import org.deeplearning4j.util.NetworkUtils;

/**
 * Tells what DL4J is in the middle of, where it passes no argument and keeps no state that would. Walking the stack is
 * slow, so it is done for a new thread, a new layer, a save or a copy, and never for each step.
 */
public final class CallStack {
    /** By name, since that jar is optional. The wrapper's threads do nothing else, so each is looked at once. */
    private static final ThreadLocal<Boolean> IN_PARALLEL_WRAPPER =
            ThreadLocal.withInitial(() -> isInClassNamed("org.deeplearning4j.parallelism.trainer.DefaultTrainer"));

    private CallStack() {}

    public static boolean isInParallelWrapper() {
        return IN_PARALLEL_WRAPPER.get();
    }

    public static boolean isInParallelInference() {
        return isInClassNamed("org.deeplearning4j.parallelism.ParallelInference");
    }

    public static boolean isInTransferLearning() {
        return frames().stream()
                .anyMatch(frame -> frame.getDeclaringClass().getEnclosingClass() == TransferLearning.class);
    }

    public static boolean isInTransferLearningHelper() {
        return frames().stream().anyMatch(frame -> frame.getDeclaringClass() == TransferLearningHelper.class);
    }

    public static boolean isInModelSerializer() {
        return frames().stream().anyMatch(frame -> is(frame, ModelSerializer.class, "writeModel"));
    }

    public static boolean isInConversionToGraph() {
        return frames().stream().anyMatch(frame -> is(frame, NetworkUtils.class, "toComputationGraph"));
    }

    /** Whether one of these is hearing of a step, which DL4J has then neither counted nor constrained. */
    static boolean isInIterationDone(Collection<TrainingListener> listeners) {
        List<StackFrame> frames = frames();
        return IntStream.range(1, frames.size())
                .filter(i -> is(frames.get(i), ConvexOptimizer.class, "optimize"))
                .mapToObj(i -> frames.get(i - 1))
                .anyMatch(callee -> isCallOf(listeners, "iterationDone", callee));
    }

    /** Whether one of these is hearing of an epoch's end, which DL4J has then not counted. */
    static boolean isInEpochEnd(Collection<TrainingListener> listeners) {
        return frames().stream().anyMatch(frame -> isCallOf(listeners, "onEpochEnd", frame));
    }

    private static boolean isCallOf(Collection<TrainingListener> listeners, String method, StackFrame frame) {
        return is(frame, TrainingListener.class, method)
                && listeners.stream().anyMatch(frame.getDeclaringClass()::isInstance);
    }

    private static boolean isInClassNamed(String outermost) {
        return frames().stream().anyMatch(frame -> frame.getClassName().startsWith(outermost));
    }

    private static boolean is(StackFrame frame, Class<?> type, String method) {
        return type.isAssignableFrom(frame.getDeclaringClass())
                && frame.getMethodName().equals(method);
    }

    private static List<StackFrame> frames() {
        return StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
                .walk(Stream::toList);
    }
}
