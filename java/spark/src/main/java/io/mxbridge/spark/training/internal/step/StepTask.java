package io.mxbridge.spark.training.internal.step;

import io.mxbridge.coding.Weights;
import io.mxbridge.coding.runner.Task;
import io.mxbridge.coding.runner.Worker;
import io.mxbridge.spark.training.internal.data.Batches;
import io.mxbridge.spark.training.internal.data.DataShard;
import io.mxbridge.spark.training.internal.data.Part;
import io.mxbridge.spark.training.internal.model.Differentiator;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * One step on a worker: the gradients of its parts, combined by its row of the code.
 *
 * @param keys the keys that the step touches, in ascending order
 * @param rows how many their gradient has
 * @param active the parts whose keys those include. Any other sits the step out
 * @param single whether the coded gradient may be float32
 * @param fingerprints those of the parts, when training began
 */
record StepTask<E, P>(
        Batches batches,
        long step,
        long[] keys,
        P parameters,
        int rows,
        int width,
        BitSet active,
        boolean single,
        long[] fingerprints,
        KeyForecast.Request wanted)
        implements Task<DataShard<E, P>, StepTask.Answer> {

    /** @param losses the summed loss of each part that was computed */
    record Answer(CodedGradient gradient, Map<Integer, Double> losses, List<KeyForecast.Entry> forecast)
            implements Serializable {}

    @Override
    public Answer run(Worker<DataShard<E, P>> worker) {
        DataShard<E, P> shard = worker.data();
        Weights row = shard.row();
        CodedGradient.Builder gradient = new CodedGradient.Builder(rows, width, row.isComplex());
        Map<Integer, Double> losses = new HashMap<>();
        List<KeyForecast.Entry> forecast = new ArrayList<>();
        for (int entry = 0; entry < row.size(); entry++) {
            worker.stopIfCancelled();
            Part<E> part = shard.parts().get(entry);
            if (part.fingerprint() != fingerprints[part.index()]) {
                throw new IllegalStateException(
                        "the data came out differently when Spark computed it again after losing"
                                + " an executor: write it to storage first, and train from that");
            }
            List<E> examples = batches.select(step, part);
            if (active.get(part.index()) && !examples.isEmpty()) {
                Differentiator.Sums sums =
                        shard.differentiator().sums(examples, keys, parameters, batches.noiseSeed(step, part.index()));
                gradient.add(sums, row.real(entry), row.imaginary(entry));
                losses.put(part.index(), sums.loss());
            }
            forecast.addAll(wanted.answer(batches, part, shard.differentiator()));
        }
        return new Answer(gradient.build(single), losses, forecast);
    }
}
