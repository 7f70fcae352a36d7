package io.mxbridge.coding;

import io.mxbridge.coding.internal.Loads;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.IntBinaryOperator;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** A code over edge nodes, each of which has a code of its own over its workers. The weights of the two multiply. */
final class HierarchicalCode extends MatrixCode {
    private static final long serialVersionUID = 2L;

    private final GradientCode outer;
    private final GradientCode[] inner;
    private final int[][] members;

    private HierarchicalCode(
            GradientCode outer, GradientCode[] inner, int[] edgeOf, int parts, IntFunction<Weights> row) {
        super(edgeOf.length, parts, row);
        this.outer = outer;
        this.inner = inner;
        this.members = Loads.members(edgeOf);
    }

    /** Worker w is member {@code w / edges} of edge {@code w % edges}, as Spark deals workers out to executors. */
    static HierarchicalCode kronecker(GradientCode outer, GradientCode inner) {
        int edges = outer.workers();
        return new HierarchicalCode(
                outer,
                Collections.nCopies(edges, inner).toArray(GradientCode[]::new),
                IntStream.range(0, edges * inner.workers())
                        .map(worker -> worker % edges)
                        .toArray(),
                outer.parts() * inner.parts(),
                worker -> product(
                        outer.row(worker % edges),
                        block -> inner.row(worker / edges),
                        (block, part) -> block * inner.parts() + part));
    }

    /** The parts of an edge's code are the entries of that edge's row in the outer code, whose weights are real. */
    static HierarchicalCode nested(GradientCode outer, GradientCode[] inner, int[] edgeOf) {
        int[][] members = Loads.members(edgeOf);
        return new HierarchicalCode(outer, inner, edgeOf, outer.parts(), worker -> {
            int edge = edgeOf[worker];
            Weights held = outer.row(edge);
            return product(
                    inner[edge].row(Arrays.binarySearch(members[edge], worker)),
                    entry -> Weights.uniform(new int[] {held.index(entry)}, held.real(entry)),
                    (entry, part) -> part);
        });
    }

    @Override
    Optional<Weights> decode(int[] arrived) {
        BitSet[] present = new BitSet[members.length];
        BitSet ready = new BitSet();
        for (int edge = 0; edge < members.length; edge++) {
            present[edge] = new BitSet();
            for (int member = 0; member < members[edge].length; member++) {
                present[edge].set(member, Arrays.binarySearch(arrived, members[edge][member]) >= 0);
            }
            ready.set(edge, inner[edge].suffices(present[edge]));
        }
        if (!outer.suffices(ready)) {
            return Optional.empty();
        }
        return outer.decode(ready)
                .map(weights -> product(
                        weights,
                        edge -> inner[edge].decode(present[edge]).orElseThrow(),
                        (edge, member) -> members[edge][member]));
    }

    /** Multiplies each entry of {@code first} into the vector that {@code second} gives for its index. */
    private static Weights product(Weights first, IntFunction<Weights> second, IntBinaryOperator index) {
        record Entry(int index, double real, double imaginary) {}
        List<Entry> entries = new ArrayList<>();
        for (int i = 0; i < first.size(); i++) {
            Weights other = second.apply(first.index(i));
            for (int j = 0; j < other.size(); j++) {
                entries.add(new Entry(
                        index.applyAsInt(first.index(i), other.index(j)),
                        first.real(i) * other.real(j) - first.imaginary(i) * other.imaginary(j),
                        first.real(i) * other.imaginary(j) + first.imaginary(i) * other.real(j)));
            }
        }
        return Weights.of(
                entries.stream().mapToInt(Entry::index).toArray(),
                entries.stream().mapToDouble(Entry::real).toArray(),
                entries.stream().mapToDouble(Entry::imaginary).toArray());
    }
}
