package io.mxbridge.spark.ml.internal.step;

import io.mxbridge.model.internal.exchange.Targets;
import io.mxbridge.spark.ml.internal.data.PackedOutputs;
import io.mxbridge.spark.ml.internal.store.ShardFile;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;

/** What a shard, or several together, say at the end of the log. */
sealed interface Answer extends Serializable {
    /**
     * The start of a step.
     *
     * @param keys how many the shards hold
     * @param targets null unless one of the shards has the batch's labels
     */
    record Forward(PackedOutputs outputs, long keys, Targets targets) implements Answer {}

    /** Numbers whose sums over all shards the step needs before it can go on. */
    record Tally(double[] values) implements Answer, Reply {}

    /** A checkpoint. */
    record Saved(List<ShardFile> files) implements Answer {}

    /** A failure that every retry would repeat. */
    record Refused(RuntimeException reason) implements Answer {}

    /** The checkpoint that a shard had to start from is gone. */
    record Stranded(String reason) implements Answer {}

    /** An answer that waits on its executor, for a {@link SumTree}. */
    record Posted(int block) implements Answer {}

    /** Adds answers up in their order, so that who answered first changes no bit. */
    static Answer sum(List<Answer> answers) {
        for (Answer answer : answers) {
            if (answer instanceof Refused || answer instanceof Stranded) {
                return answer;
            }
        }
        if (answers.get(0) instanceof Forward) {
            return sumOfOutputs(answers.stream().map(Forward.class::cast).toList());
        }
        if (answers.get(0) instanceof Tally first) {
            double[] total = new double[first.values.length];
            for (Answer answer : answers) {
                double[] values = ((Tally) answer).values;
                for (int at = 0; at < total.length; at++) {
                    total[at] += values[at];
                }
            }
            return new Tally(total);
        }
        return new Saved(answers.stream()
                .flatMap(answer -> ((Saved) answer).files.stream())
                .toList());
    }

    private static Forward sumOfOutputs(List<Forward> parts) {
        long digest = parts.get(0).outputs.digest();
        return new Forward(
                PackedOutputs.of(
                        digest,
                        PackedOutputs.sum(
                                digest, parts.stream().map(Forward::outputs).iterator())),
                parts.stream().mapToLong(Forward::keys).sum(),
                parts.stream()
                        .map(Forward::targets)
                        .filter(Objects::nonNull)
                        .findAny()
                        .orElse(null));
    }
}
