package io.mxbridge.spark.training.internal.model;

import io.mxbridge.dl4j.internal.network.NetworkAdapter;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.MultiDataSet;

/**
 * One example of a network's data. Each is a copy of its own, so that batches can be cut anywhere; that costs a few
 * small objects for each array, on top of the values.
 *
 * @param arrays the features of each input, the labels of each output, and then a mask or null for each of those
 */
public record NetworkExample(int inputs, HeapArray[] arrays) implements Serializable {
    public static List<NetworkExample> split(org.nd4j.linalg.dataset.api.DataSet data) {
        return split(1, data.getFeatures(), data.getLabels(), data.getFeaturesMaskArray(), data.getLabelsMaskArray());
    }

    public static List<NetworkExample> split(org.nd4j.linalg.dataset.api.MultiDataSet data) {
        int inputs = data.numFeatureArrays();
        int outputs = data.numLabelsArrays();
        List<INDArray> arrays = new ArrayList<>();
        IntStream.range(0, inputs).forEach(input -> arrays.add(data.getFeatures(input)));
        IntStream.range(0, outputs).forEach(output -> arrays.add(data.getLabels(output)));
        IntStream.range(0, inputs).forEach(input -> arrays.add(data.getFeaturesMaskArray(input)));
        IntStream.range(0, outputs).forEach(output -> arrays.add(data.getLabelsMaskArray(output)));
        return split(inputs, arrays.toArray(INDArray[]::new));
    }

    /** One batch. Sequences of different lengths are padded and masked, as DL4J does it. */
    static MultiDataSet merge(List<NetworkExample> given) {
        List<NetworkExample> examples = withListsPadded(given);
        NetworkExample first = examples.get(0);
        if (!examples.stream().allMatch(first::stacksWith)) {
            return MultiDataSet.merge(
                    examples.stream().map(example -> merge(List.of(example))).toList());
        }
        INDArray[] stacked = new INDArray[first.arrays.length];
        Arrays.setAll(
                stacked,
                slot -> first.arrays[slot] == null
                        ? null
                        : HeapArray.stack(examples.stream()
                                .map(example -> example.arrays[slot])
                                .toList()));
        int masks = stacked.length / 2;
        return NetworkAdapter.batchOf(
                first.inputs, Arrays.copyOf(stacked, masks), Arrays.copyOfRange(stacked, masks, stacked.length));
    }

    int contentHash() {
        return Arrays.stream(arrays)
                .mapToInt(array -> array == null ? 0 : Arrays.hashCode(array.bytes()))
                .reduce(0, (hash, next) -> 31 * hash + next);
    }

    private static List<NetworkExample> split(int inputs, INDArray... arrays) {
        int masks = arrays.length / 2;
        if (inputs == 0 || inputs == masks || Arrays.stream(arrays, 0, masks).anyMatch(Objects::isNull)) {
            throw new IllegalArgumentException("every data set needs features and labels, but one lacks them");
        }
        long count = arrays[0].size(0);
        List<List<HeapArray>> columns = new ArrayList<>();
        for (INDArray array : arrays) {
            if (array != null && array.size(0) != count) {
                throw new IllegalArgumentException(
                        "the arrays of a data set must have the same number of examples, got " + count + " and "
                                + array.size(0));
            }
            columns.add(array == null || count == 0 ? null : HeapArray.of(array).rows());
        }
        return IntStream.range(0, (int) count)
                .mapToObj(row -> new NetworkExample(
                        inputs,
                        columns.stream()
                                .map(column -> column == null ? null : column.get(row))
                                .toArray(HeapArray[]::new)))
                .toList();
    }

    private boolean stacksWith(NetworkExample other) {
        return arrays.length == other.arrays.length
                && IntStream.range(0, arrays.length)
                        .allMatch(slot -> arrays[slot] == null
                                ? other.arrays[slot] == null
                                : arrays[slot].stacksWith(other.arrays[slot]));
    }

    /** DL4J pads only arrays of rank 3, while a list of ids is a row under a mask of its own shape. */
    private static List<NetworkExample> withListsPadded(List<NetworkExample> examples) {
        List<NetworkExample> padded = examples.stream()
                .map(example -> new NetworkExample(example.inputs, example.arrays.clone()))
                .toList();
        for (int input = 0; input < examples.get(0).inputs; input++) {
            int ids = input;
            int mask = examples.get(0).arrays.length / 2 + input;
            if (examples.stream().allMatch(example -> example.isList(ids, mask))) {
                long longest = examples.stream()
                        .mapToLong(example -> example.arrays[ids].shape()[1])
                        .max()
                        .orElseThrow();
                for (NetworkExample example : padded) {
                    example.arrays[ids] = example.arrays[ids].padded(longest);
                    example.arrays[mask] = example.arrays[mask].padded(longest);
                }
            }
        }
        return padded;
    }

    private boolean isList(int ids, int mask) {
        return arrays[mask] != null
                && arrays[ids].type().isIntType()
                && arrays[ids].shape().length == 2
                && Arrays.equals(arrays[ids].shape(), arrays[mask].shape());
    }
}
