package io.mxbridge.spark.training.internal.step;

import io.mxbridge.coding.GradientCode;
import io.mxbridge.coding.Weights;
import io.mxbridge.coding.internal.Vectors;
import io.mxbridge.coding.runner.Round;
import io.mxbridge.coding.runner.Task;
import io.mxbridge.coding.runner.Workers;
import io.mxbridge.spark.training.internal.data.Batches;
import io.mxbridge.spark.training.internal.data.DataShard;
import io.mxbridge.spark.training.internal.model.Learner;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;

/** The driver's side of a step: send the rows, wait until the code decodes, and apply the sum once. */
public final class CodedSteps<E, P> {
    // A least-squares decoder leaves rounding errors where it means zero.
    private static final double LEAST_COVERAGE = 1e-9;

    private final Workers<DataShard<E, P>> workers;
    private final Learner<?, E, P> learner;
    private final GradientCode code;
    private final Batches batches;
    private final long[] fingerprints;
    private final long totalSteps;
    private final boolean single;
    private final KeyForecast forecast;

    public CodedSteps(
            Workers<DataShard<E, P>> workers,
            Learner<?, E, P> learner,
            GradientCode code,
            Batches batches,
            long[] fingerprints,
            long totalSteps) {
        this.workers = workers;
        this.learner = learner;
        this.code = code;
        this.batches = batches;
        this.fingerprints = fingerprints;
        this.totalSteps = totalSteps;
        this.single = !learner.format().float64()
                && IntStream.range(0, code.workers()).mapToObj(code::row).allMatch(CodedSteps::isPlainSum);
        this.forecast = new KeyForecast(code.parts(), learner.format().sparse(), learner.keySpace());
    }

    /** Learns the keys of the first steps. */
    public void prepare(long firstStep) {
        if (learner.format().sparse()) {
            workers.survey(forecastTask(batches, forecast.request(firstStep, totalSteps)))
                    .forEach(forecast::add);
        }
    }

    /** A step whose workers have answered. */
    public record Answered(long step, long[] keys, Round<StepTask.Answer> round) {}

    /** A step that was taken: its mean loss, and how far its decoding was from exact. */
    public record Applied(double loss, double residual) {}

    /** Runs the round of a step. It changes no weight, so after a failure it can be run again. */
    public Answered ask(long step) {
        StepTask<E, P> task = task(step, keys -> learner.read(keys, step, () -> occurrences(step, keys)));
        return new Answered(step, task.keys(), workers.until(code::suffices, task));
    }

    /** The task of the first step, to be timed and never applied. The model does not notice it. */
    public Task<DataShard<E, P>, ?> rehearsal() {
        return task(0, learner::peek);
    }

    private StepTask<E, P> task(long step, Function<long[], P> rows) {
        BitSet active = forecast.known(step);
        long[] keys = forecast.keys(step, active);
        return new StepTask<>(
                batches,
                step,
                keys,
                rows.apply(keys),
                learner.keySpace().rows(keys),
                learner.format().width(),
                active,
                single,
                fingerprints,
                forecast.request(step + 1, totalSteps));
    }

    /** Decodes the answers and updates the model. */
    public Applied apply(Answered answered) {
        long step = answered.step();
        Round<StepTask.Answer> round = answered.round();
        Weights decoding = code.decode(round.responders()).orElseThrow();
        double[] coverage = code.coverage(decoding);
        BitSet active = forecast.known(step);
        Arrays.setAll(coverage, part -> active.get(part) ? coverage[part] : 0);

        SortedMap<Integer, Double> losses = new TreeMap<>();
        round.answers().values().forEach(answer -> losses.putAll(answer.losses()));
        losses.keySet().removeIf(part -> Math.abs(coverage[part]) < LEAST_COVERAGE);
        double loss = losses.values().stream().mapToDouble(Double::doubleValue).sum()
                / losses.keySet().stream()
                        .mapToInt(part -> batches.sizeOf(step, part))
                        .sum();

        // Only rows of decoded parts are updated: to Ftrl and weight decay, a zero gradient is not nothing.
        BitSet decoded = new BitSet();
        losses.keySet().forEach(decoded::set);
        if (!decoded.isEmpty()) {
            long[] touched = decoded.equals(active) ? answered.keys() : forecast.keys(step, decoded);
            learner.apply(touched, gradients(answered, decoding, touched), batches.sizeOf(step), loss);
        }

        round.answers().values().forEach(answer -> forecast.add(answer.forecast()));
        forecast.forget(step);
        return new Applied(loss, GradientCode.residual(coverage));
    }

    /** An example counts towards a key's admission only once. */
    private int[] occurrences(long step, long[] keys) {
        return step < batches.stepsPerEpoch() ? forecast.occurrences(step, keys) : new int[keys.length];
    }

    private double[] gradients(Answered answered, Weights decoding, long[] touched) {
        long[] keys = answered.keys();
        int width = learner.format().width();
        Map<Integer, StepTask.Answer> answers = answered.round().answers();
        double[] sums = new double[learner.keySpace().rows(keys) * width];
        for (int i = 0; i < decoding.size(); i++) {
            answers.get(decoding.index(i)).gradient().addTo(sums, width, decoding.real(i), decoding.imaginary(i));
        }
        if (touched.length == keys.length) {
            return sums;
        }
        return Vectors.gather(sums, learner.keySpace().positions(keys, touched), width);
    }

    private static <E, P> Task<DataShard<E, P>, List<KeyForecast.Entry>> forecastTask(
            Batches batches, KeyForecast.Request wanted) {
        return worker -> worker.data().parts().stream()
                .flatMap(part -> wanted.answer(batches, part, worker.data().differentiator()).stream())
                .toList();
    }

    private static boolean isPlainSum(Weights row) {
        return !row.isComplex() && IntStream.range(0, row.size()).allMatch(entry -> row.real(entry) == 1);
    }
}
