package io.mxbridge.spark.ml.internal.step;

import io.mxbridge.coding.runner.Task;
import io.mxbridge.coding.runner.Worker;
import io.mxbridge.coding.runner.Workers;
import io.mxbridge.spark.internal.cluster.Blocks;
import io.mxbridge.spark.internal.cluster.Bytes;
import io.mxbridge.spark.internal.cluster.SparkBackend;
import io.mxbridge.spark.ml.internal.data.ShardData;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.storage.StorageLevel;
import org.nd4j.shade.guava.collect.Lists;

/**
 * Gets one answer from every shard, whichever of its copies is first, and adds them up in a fixed order.
 *
 * <p>The driver adds up a few itself. Many shards leave their answers on their executors instead, and a second job adds
 * them in {@code √shards} groups, so no machine takes in more than that many. That job has replicas too.
 */
final class SumTree implements AutoCloseable {
    static final int MOST_SHARDS_FOR_THE_DRIVER = 16;
    private static final int ATTEMPTS = 4;

    private final JavaSparkContext context;
    private final Workers<ShardData> shards;
    private final int replicas;
    private final int groupSize;
    /** Null while the driver adds. */
    private final Workers<Integer> adders;

    private int jobs;

    SumTree(JavaSparkContext context, Workers<ShardData> shards, Schedule schedule) {
        this.context = context;
        this.shards = shards;
        replicas = schedule.replicas();
        groupSize = (int) Math.ceil(Math.sqrt(schedule.shards()));
        int workers = (schedule.shards() + groupSize - 1) / groupSize * replicas;
        adders = schedule.shards() <= MOST_SHARDS_FOR_THE_DRIVER
                ? null
                : SparkBackend.workers(
                        context.parallelize(IntStream.range(0, workers).boxed().toList(), workers), schedule.policy());
    }

    /** Takes the task for a given mailbox, which may be null. */
    Answer total(Function<Blocks, Advance> task) {
        if (adders == null) {
            return Answer.sum(firstOfEach(shards, task.apply(null)));
        }
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            Blocks mailbox = new Blocks(context, "mxbridge answers", StorageLevel.MEMORY_AND_DISK());
            try {
                List<Answer> posted = firstOfEach(shards, task.apply(mailbox));
                List<Answer> sums = firstOfEach(adders, new AddUp(mailbox, posted, groupSize, replicas));
                if (sums.stream().noneMatch(Answer.Posted.class::isInstance)) {
                    return Answer.sum(sums);
                }
            } finally {
                mailbox.delete();
            }
        }
        throw new IllegalStateException(
                "the shards' answers were lost with their executors " + ATTEMPTS + " times in one step");
    }

    /** The jobs since the last call. */
    int takeJobs() {
        int taken = jobs;
        jobs = 0;
        return taken;
    }

    @Override
    public void close() {
        if (adders != null) {
            adders.close();
        }
    }

    private <D> List<Answer> firstOfEach(Workers<D> workers, Task<D, Answer> task) {
        jobs++;
        Answer[] first = new Answer[workers.count() / replicas];
        workers.until(arrived -> covers(arrived, first.length), task)
                .answers()
                .forEach((worker, answer) -> first[worker / replicas] = answer);
        return List.of(first);
    }

    private boolean covers(BitSet arrived, int groups) {
        for (int group = 0; group < groups; group++) {
            int next = arrived.nextSetBit(group * replicas);
            if (next < 0 || next >= (group + 1) * replicas) {
                return false;
            }
        }
        return true;
    }

    /** Adds up one group. If an answer was lost, it returns the note of that answer, and the shards are asked again. */
    private record AddUp(Blocks mailbox, List<Answer> posted, int groupSize, int replicas)
            implements Task<Integer, Answer> {
        @Override
        public Answer run(Worker<Integer> worker) {
            List<Answer> answers = new ArrayList<>();
            for (Answer note : Lists.partition(posted, groupSize).get(worker.index() / replicas)) {
                worker.stopIfCancelled();
                Optional<List<byte[]>> answer = mailbox.getAll(((Answer.Posted) note).block());
                if (answer.isEmpty()) {
                    return note;
                }
                answers.add(Bytes.read(answer.get().get(0), Answer.class));
            }
            return Answer.sum(answers);
        }
    }
}
