package io.mxbridge.dl4j;

import io.mxbridge.dl4j.internal.data.CellReader;
import io.mxbridge.dl4j.internal.data.CellSource;
import io.mxbridge.dl4j.internal.data.ExampleArray;
import io.mxbridge.dl4j.internal.data.ExampleArray.Kind;
import io.mxbridge.dl4j.internal.data.ExampleArray.Spec;
import io.mxbridge.dl4j.internal.network.NetworkAdapter;
import io.mxbridge.internal.Ranges;
import io.mxbridge.internal.SplitMix64;
import io.mxbridge.internal.memory.NdArrays;
import io.mxbridge.table.KeyHasher;
import java.io.IOException;
import java.io.NotSerializableException;
import java.io.ObjectOutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.deeplearning4j.datasets.iterator.MultiDataSetWrapperIterator;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.MultiDataSet;
import org.nd4j.linalg.dataset.api.MultiDataSetPreProcessor;
import org.nd4j.linalg.dataset.api.iterator.DataSetIterator;
import org.nd4j.linalg.dataset.api.iterator.MultiDataSetIterator;
import org.nd4j.shade.guava.primitives.Ints;

/**
 * Batches for hash layers, from files or arrays. Ids stay int64, text is hashed, and lists are padded and masked.
 *
 * <pre>{@code
 * graph.fit(MxDataIterator.fromCsv(file).ids("item").list("history", 20).labels("clicked").shuffle(1).build());
 * }</pre>
 *
 * <p>All examples are read and checked by {@link Builder#build}, and kept on the heap at 8 bytes a value. It is for one
 * thread at a time.
 */
public final class MxDataIterator implements MultiDataSetIterator {
    private static final long serialVersionUID = 1L;

    /** The inputs, and then the outputs. */
    private final transient List<ExampleArray> arrays;

    private final int inputs;
    private final int batchSize;
    private final DataType dataType;
    private final Long seed;
    private final int[] order;
    private transient MultiDataSetPreProcessor preProcessor;
    private long pass;
    private int next;

    private MxDataIterator(Builder builder, List<ExampleArray> arrays) {
        this.arrays = arrays;
        inputs = builder.inputs.size();
        batchSize = builder.batchSize;
        dataType = builder.dataType;
        seed = builder.seed;
        order = new int[arrays.get(0).examples()];
        seek(0, 0);
    }

    /**
     * Starts on files that have a line of column names, and commas, tabs or semicolons. They are in UTF-8 or UTF-16, and
     * may be gzipped.
     */
    public static Builder fromCsv(Path... files) {
        return new Builder(CellSource.ofFiles(List.of(files)));
    }

    /** Starts on named columns, each an array or a list: such as {@code long[]}, {@code String[]} or {@code long[][]}. */
    public static Builder fromColumns(Map<String, ?> columns) {
        return new Builder(CellSource.ofArrays(columns));
    }

    /** The number of examples in a pass. */
    public int size() {
        return order.length;
    }

    /** Goes to where training stands after this many batches, counted over all passes, as to resume from a checkpoint. */
    public void seek(long batches) {
        Ranges.closed("batches", batches, 0, Long.MAX_VALUE);
        long perPass = (size() + (long) batchSize - 1) / batchSize;
        seek(batches / perPass, (int) (batches % perPass * batchSize));
    }

    /** The same batches, for the parts of DL4J that take no other type. It needs one input and one output. */
    public DataSetIterator asDataSetIterator() {
        if (inputs != 1 || arrays.size() != 2) {
            throw new IllegalStateException("a DataSet has one input and one output, got " + inputs + " and "
                    + (arrays.size() - inputs) + ": pass this iterator itself to a graph");
        }
        return new MultiDataSetWrapperIterator(this);
    }

    @Override
    public boolean hasNext() {
        return next < size();
    }

    @Override
    public MultiDataSet next() {
        return next(batchSize);
    }

    @Override
    public MultiDataSet next(int count) {
        Ranges.closed("the size of a batch", count, 1, Integer.MAX_VALUE);
        if (!hasNext()) {
            throw new NoSuchElementException("the pass is over: call reset()");
        }
        int[] chosen = Arrays.copyOfRange(order, next, (int) Math.min(size(), (long) next + count));
        next += chosen.length;
        MultiDataSet batch = NdArrays.detached(() -> NetworkAdapter.batchOf(
                inputs,
                arrays.stream().map(each -> each.gather(chosen, dataType)).toArray(INDArray[]::new),
                arrays.stream().map(each -> each.mask(chosen, dataType)).toArray(INDArray[]::new)));
        if (preProcessor != null) {
            preProcessor.preProcess(batch);
        }
        return batch;
    }

    /** Starts the next pass, unless this one has not begun. */
    @Override
    public void reset() {
        if (next > 0) {
            seek(pass + 1, 0);
        }
    }

    @Override
    public boolean resetSupported() {
        return true;
    }

    /** False, since a batch is only a copy from memory. */
    @Override
    public boolean asyncSupported() {
        return false;
    }

    @Override
    public void setPreProcessor(MultiDataSetPreProcessor value) {
        preProcessor = value;
    }

    @Override
    public MultiDataSetPreProcessor getPreProcessor() {
        return preProcessor;
    }

    private void seek(long toPass, int example) {
        pass = toPass;
        next = example;
        Arrays.setAll(order, at -> at);
        if (seed != null) {
            Collections.shuffle(Ints.asList(order), new Random(SplitMix64.of(SplitMix64.of(seed) + pass)));
        }
    }

    private void writeObject(ObjectOutputStream out) throws NotSerializableException {
        throw new NotSerializableException("an MxDataIterator cannot be serialized: send its batches");
    }

    /** Builds an {@link MxDataIterator}. Inputs come in the order of the calls that add them, and so do outputs. */
    public static final class Builder {
        private final CellSource source;
        private final List<Spec> inputs = new ArrayList<>();
        private final List<Spec> outputs = new ArrayList<>();
        private final Map<String, KeyHasher> hashers = new HashMap<>();
        private Long missingId;
        private String listSeparator = "|";
        private int batchSize = 32;
        private DataType dataType = DataType.FLOAT;
        private Long seed;

        private Builder(CellSource source) {
            this.source = source;
        }

        /** Adds an input of int64 ids, {@code [batch, columns]}, for a {@link HashEmbeddingLayer}. */
        public Builder ids(String... columns) {
            return add(inputs, Kind.IDS, 1, columns);
        }

        /**
         * Adds an input of int64 ids, {@code [batch, length]}, with its mask, for a sequence or bag layer. A longer list
         * keeps its last ids, and a shorter one is padded at its end.
         */
        public Builder list(String column, int length) {
            Ranges.closed("length", length, 1, 1 << 20);
            return add(inputs, Kind.LIST, length, column);
        }

        /** Adds an input of numbers, {@code [batch, columns]}. A cell that is an array gives all its numbers. */
        public Builder numbers(String... columns) {
            return add(inputs, Kind.NUMBERS, 1, columns);
        }

        /** Adds an output whose labels are numbers, as {@link #numbers} reads them. True is 1, and false 0. */
        public Builder labels(String... columns) {
            return add(outputs, Kind.NUMBERS, 1, columns);
        }

        /** Adds an output whose labels are class numbers from 0, which become one-hot rows. */
        public Builder classes(String column, int count) {
            Ranges.closed("the number of classes", count, 1, 1 << 24);
            return add(outputs, Kind.CLASSES, count, column);
        }

        /** Hashes a column's ids, as {@link KeyHasher#forField} does with its name. They may then be any text. */
        public Builder hash(String column) {
            return hash(column, column);
        }

        /** Hashes them under another field's name. Columns that share a table need one field to meet in it. */
        public Builder hash(String column, String field) {
            hashers.put(column, KeyHasher.forField(field));
            return this;
        }

        /** Sets the id of an empty cell, such as one of the layer's padding keys. By default that is refused. */
        public Builder missingId(long id) {
            missingId = id;
            return this;
        }

        /** Sets what parts the ids in a list that is text. The default is {@code |}. */
        public Builder listSeparator(String separator) {
            listSeparator = Ranges.text("listSeparator", separator, 16);
            return this;
        }

        /** Sets the examples in a batch, 32 by default. The last of a pass may have fewer. */
        public Builder batchSize(int size) {
            Ranges.closed("batchSize", size, 1, Integer.MAX_VALUE);
            batchSize = size;
            return this;
        }

        /** Sets the type of numbers, labels and masks, which should be the network's. The default is FLOAT. */
        public Builder dataType(DataType type) {
            if (!type.isFPType()) {
                throw new IllegalArgumentException("dataType must be a floating-point type, got " + type);
            }
            dataType = type;
            return this;
        }

        /** Gives each pass an order of its own, which follows from this seed. By default the order is the data's. */
        public Builder shuffle(long value) {
            seed = value;
            return this;
        }

        /**
         * Reads all examples.
         *
         * @throws io.mxbridge.table.InvalidFileException naming the line and the column, if a file does not fit
         * @throws IllegalArgumentException naming the row and the column, if an array does not
         */
        public MxDataIterator build() throws IOException {
            if (inputs.isEmpty()) {
                throw new IllegalArgumentException("the iterator has no input: call ids, list or numbers");
            }
            List<Spec> specs = Stream.concat(inputs.stream(), outputs.stream()).toList();
            List<String> columns = specs.stream()
                    .flatMap(spec -> spec.columns().stream())
                    .distinct()
                    .toList();
            if (!columns.containsAll(hashers.keySet())) {
                throw new IllegalArgumentException(
                        "hash names the columns " + hashers.keySet() + ", but only " + columns + " are read");
            }
            CellReader cells = new CellReader(hashers, missingId, Pattern.compile(listSeparator, Pattern.LITERAL));
            List<ExampleArray> arrays = specs.stream().map(ExampleArray::new).toList();
            source.read(columns, row -> arrays.forEach(array -> array.add(row, cells)));
            if (arrays.get(0).examples() == 0) {
                throw new IllegalArgumentException("the data has no examples");
            }
            return new MxDataIterator(this, arrays);
        }

        private Builder add(List<Spec> side, Kind kind, int size, String... columns) {
            if (columns.length == 0) {
                throw new IllegalArgumentException("an input or output needs at least one column");
            }
            side.add(new Spec(kind, List.of(columns), size));
            return this;
        }
    }
}
