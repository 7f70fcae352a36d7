package io.mxbridge.dl4j.internal.data;

import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.DoubleStream;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/**
 * One input or output of all examples, on the heap. A batch is gathered by Java, since ND4J's shuffling crashes on
 * arrays of several types.
 */
public final class ExampleArray {
    /** What the columns hold. */
    public enum Kind {
        IDS,
        LIST,
        NUMBERS,
        CLASSES
    }

    /** @param size the length of a list, or the number of classes */
    public record Spec(Kind kind, List<String> columns, int size) {}

    private static final int MOST_VALUES = Integer.MAX_VALUE - 8;

    private final Spec spec;
    /** Ids, class numbers or the bits of doubles, for one example after another. */
    private long[] values = new long[64];
    /** Where each example starts, and then where the last ends. */
    private int[] starts = new int[64];

    private int examples;

    public ExampleArray(Spec spec) {
        this.spec = spec;
    }

    public int examples() {
        return examples;
    }

    /** Reads one more example. */
    public void add(Function<String, Object> row, CellReader cells) {
        long[] own = read(row, cells);
        if (spec.kind == Kind.NUMBERS && (own.length == 0 || examples > 0 && own.length != width())) {
            throw new IllegalArgumentException(spec.columns + " must have as many numbers in each row, and at least"
                    + " one, got " + own.length + (examples > 0 ? " after " + width() : ""));
        }
        long end = (long) starts[examples] + own.length;
        if (end > MOST_VALUES || examples == MOST_VALUES - 1) {
            throw new IllegalArgumentException(spec.columns + " must have fewer than 2^31 values: split the data");
        }
        if (end > values.length) {
            values = Arrays.copyOf(values, (int) Math.min(MOST_VALUES, end + end / 2));
        }
        if (examples + 1 == starts.length) {
            starts = Arrays.copyOf(starts, (int) Math.min(MOST_VALUES, 2L * starts.length));
        }
        System.arraycopy(own, 0, values, starts[examples], own.length);
        starts[++examples] = (int) end;
    }

    /** The array of some examples: INT64 for ids, and otherwise of this type. */
    public INDArray gather(int[] chosen, DataType type) {
        int width = width();
        long[] batch = new long[Math.multiplyExact(chosen.length, width)];
        for (int row = 0; row < chosen.length; row++) {
            int start = starts[chosen[row]];
            if (spec.kind == Kind.CLASSES) {
                batch[row * width + (int) values[start]] = Double.doubleToRawLongBits(1);
            } else {
                System.arraycopy(values, start, batch, row * width, starts[chosen[row] + 1] - start);
            }
        }
        INDArray flat = spec.kind == Kind.IDS || spec.kind == Kind.LIST
                ? Nd4j.createFromArray(batch)
                : Nd4j.createFromArray(Arrays.stream(batch)
                                .mapToDouble(Double::longBitsToDouble)
                                .toArray())
                        .castTo(type);
        return flat.reshape(chosen.length, width);
    }

    /** Their mask, or null unless these are lists. */
    public INDArray mask(int[] chosen, DataType type) {
        if (spec.kind != Kind.LIST) {
            return null;
        }
        float[][] mask = new float[chosen.length][spec.size];
        for (int row = 0; row < chosen.length; row++) {
            Arrays.fill(mask[row], 0, starts[chosen[row] + 1] - starts[chosen[row]], 1);
        }
        return Nd4j.createFromArray(mask).castTo(type);
    }

    private int width() {
        return spec.kind == Kind.LIST || spec.kind == Kind.CLASSES ? spec.size : starts[1];
    }

    private long[] read(Function<String, Object> row, CellReader cells) {
        String first = spec.columns.get(0);
        return switch (spec.kind) {
            case IDS ->
                spec.columns.stream()
                        .mapToLong(column -> cells.id(column, row.apply(column)))
                        .toArray();
            case LIST -> {
                long[] ids = cells.ids(first, row.apply(first));
                yield Arrays.copyOfRange(ids, Math.max(0, ids.length - spec.size), ids.length);
            }
            case NUMBERS ->
                spec.columns.stream()
                        .flatMapToDouble(column -> DoubleStream.of(CellReader.numbers(column, row.apply(column))))
                        .mapToLong(Double::doubleToRawLongBits)
                        .toArray();
            case CLASSES -> new long[] {CellReader.classNumber(first, row.apply(first), spec.size)};
        };
    }
}
