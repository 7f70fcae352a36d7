package io.mxbridge.spark.training.internal.data;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import io.mxbridge.coding.GradientCode;
import io.mxbridge.coding.Weights;
import io.mxbridge.spark.internal.cluster.JavaSerialized;
import io.mxbridge.spark.internal.cluster.SparkFailures;
import io.mxbridge.spark.training.internal.model.Differentiator;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.nd4j.shade.guava.collect.Iterators;
import org.nd4j.shade.guava.collect.Streams;
import scala.Tuple2;

/** Sends each example to the workers that hold its part, in one shuffle. */
@SuppressWarnings("serial") // javac holds lambdas in any package named internal to the rules for the JDK's own
public final class SparkShards {
    private static final int EXAMPLES_PER_BUNDLE = 512;

    private SparkShards() {}

    /** Examples of one part that travel together. Their first position restores the order, which a shuffle loses. */
    private record Bundle<E>(int part, long position, List<E> examples) implements Serializable {}

    /** Each example with its position. This runs a job, to count. */
    public static <E> JavaPairRDD<E, Long> numbered(JavaRDD<E> examples) {
        return SparkFailures.explained(examples::zipWithIndex);
    }

    /** An RDD whose partition i holds worker i's shard. */
    public static <E, P> JavaRDD<DataShard<E, P>> deal(
            JavaPairRDD<E, Long> numbered, GradientCode code, Differentiator<E, P> differentiator) {
        int[][] holders = holders(code);
        return numbered.mapPartitions(partition -> bundles(partition, holders.length))
                .map(bundle -> new Bundle<>(bundle.part(), bundle.position(), differentiator.pack(bundle.examples())))
                .flatMapToPair(bundle -> IntStream.of(holders[bundle.part()])
                        .mapToObj(worker -> new Tuple2<>(worker, new JavaSerialized<>(bundle)))
                        .iterator())
                .partitionBy(new HashPartitioner(code.workers()))
                .values()
                .mapPartitionsWithIndex(
                        (worker, bundles) -> List.of(assemble(bundles, code.row(worker), differentiator))
                                .iterator(),
                        false);
    }

    private static int[][] holders(GradientCode code) {
        IntStream.Builder[] holders = new IntStream.Builder[code.parts()];
        Arrays.setAll(holders, part -> IntStream.builder());
        for (int worker = 0; worker < code.workers(); worker++) {
            Weights row = code.row(worker);
            for (int entry = 0; entry < row.size(); entry++) {
                holders[row.index(entry)].add(worker);
            }
        }
        return Arrays.stream(holders).map(workers -> workers.build().toArray()).toArray(int[][]::new);
    }

    private static <E> Iterator<Bundle<E>> bundles(Iterator<Tuple2<E, Long>> numbered, int parts) {
        return Streams.stream(Iterators.partition(numbered, EXAMPLES_PER_BUNDLE * parts))
                .flatMap(some -> byPart(some, parts).stream())
                .iterator();
    }

    private static <E> Collection<Bundle<E>> byPart(List<Tuple2<E, Long>> numbered, int parts) {
        Map<Integer, Bundle<E>> bundles = new HashMap<>();
        for (Tuple2<E, Long> example : numbered) {
            long position = example._2();
            bundles.computeIfAbsent((int) (position % parts), part -> new Bundle<>(part, position, new ArrayList<>()))
                    .examples()
                    .add(example._1());
        }
        return bundles.values();
    }

    private static <E, P> DataShard<E, P> assemble(
            Iterator<JavaSerialized<Bundle<E>>> arrivals, Weights row, Differentiator<E, P> differentiator) {
        List<Bundle<E>> bundles = new ArrayList<>();
        arrivals.forEachRemaining(arrival -> bundles.add(arrival.content()));
        bundles.sort(Comparator.comparingLong(Bundle::position));
        Map<Integer, List<List<E>>> parts =
                bundles.stream().collect(groupingBy(Bundle::part, mapping(Bundle::examples, toList())));
        return DataShard.of(
                row,
                part -> Part.of(part, new Concatenation<>(parts.getOrDefault(part, List.of())), differentiator),
                differentiator);
    }
}
